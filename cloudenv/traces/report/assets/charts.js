const CHART = { left: 52, right: 236, top: 8, bottom: 78 };
const roundDollars = (value) => dollars(value).replace(value >= 100 ? /\.\d+$/ : /\.00$/, "");

function drawCharts(timeline) {
  fill(
    byId("charts"),
    chart(timeline, "Monthly cost", "cost", roundDollars),
    chart(timeline, "Reward", "reward", (value) => value.toFixed(2)),
  );
}

function chart({ frames, step, last }, title, field, format) {
  const { left, right, top, bottom } = CHART;
  const values = frames.map((frame) => frame[field]);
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
  );
}
