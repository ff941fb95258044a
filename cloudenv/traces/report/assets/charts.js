// One small chart for each figure, step by step.

const CHART = { left: 52, right: 236, top: 8, bottom: 78 };
const roundDollars = (value) => dollars(Math.abs(value) >= 100 ? Math.round(value) : value).replace(/\.00$/, "");

function drawCharts(timeline) {
  const { frames, frame, grade } = timeline;
  const series = (read) => {
    let latest = 0;
    return frames.map((each) => (latest = read(each) === undefined ? latest : read(each) ?? 0));
  };
  const has = (table) => frames.some((each) => each[table]);
  const events = Object.entries(has("events") ? STATES : {}).map(([state, words]) => {
    const values = series((each) => each.events?.[state]);
    const later = grade?.ledger[state];
    const remark = later !== undefined && `${later} six hours on, if it ended here`;
    return (state !== "altered" || values.some(Boolean) || later > 0) && chart(timeline, `Events ${words}`, values, String, remark);
  });
  byId("clock").textContent = frame.call?.at ? `the account's clock says ${frame.call.at} UTC` : "";
  fill(
    byId("charts"),
    events,
    chart(timeline, "Monthly cost", series((each) => each.cost), roundDollars),
    has("saved") && chart(timeline, "Safe saving", series((each) => each.saved?.safe), roundDollars),
    grade && chart(timeline, "Score", series((each) => each.grade?.score), (value) => value.toFixed(2)),
    chart(timeline, "Reward", series((each) => each.reward), (value) => value.toFixed(2)),
  );
}

function chart({ step, last }, title, values, format, remark) {
  const { left, right, top, bottom } = CHART;
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), 0) || 1;
  const x = (index) => (left + ((right - left) * index) / (last || 1)).toFixed(1);
  const y = (value) => +(bottom - ((bottom - top) * (value - low)) / (high - low)).toFixed(1);
  const turns = values.map((value, index) => (value === values[index - 1] ? "" : `H${x(index)}V${y(value)}`));
  const label = (text, x, y, anchor) => svg("text", { class: "quiet", x, y, "text-anchor": anchor }, text);
  const summary = `${title}: ${format(values[0])} at the start and ${format(values[last])} at step ${last}`;
  return html(
    "div",
    {},
    html("h3", {}, `${title}: ${format(values[step])}`),
    svg(
      "svg",
      { viewBox: "0 0 242 98", role: "img", "aria-label": summary },
      [low, high].flatMap((value) => [
        svg("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
        label(format(value), left - 7, y(value) + 4, "end"),
      ]),
      label("start", left, 94, "start"),
      label(`step ${last}`, right, 94, "end"),
      svg("path", { d: `M${left} ${y(values[0])}${turns.join("")}H${x(last)}` }),
      svg("circle", { cx: x(step), cy: y(values[step]), r: 4 }),
    ),
    html("p", { class: "quiet" }, remark),
  );
}
