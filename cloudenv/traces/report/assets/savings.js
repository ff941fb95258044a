// One list of what has changed in the bill. Its columns add up to the headline figures.

function drawSavings(timeline) {
  const rows = [...timeline.savings.values()].sort((a, b) => b.before - b.after - (a.before - a.after));
  const isScored = timeline.saved.has("safe");
  const sum = (column) => rows.reduce((total, row) => total + row[column], 0);
  const columns = (...cells) => cells.slice(0, isScored ? 5 : 4);
  byId("changed").hidden = !rows.length && !isScored;
  byId("savings-about").textContent = timeline.saved.get("month_on")
    ? "per month, 30 days on: before is if nothing were done"
    : "per month, since the start";
  if (!rows.length) return fill(byId("savings"), html("p", { class: "quiet" }, "Nothing yet."));
  fill(byId("savings"), table(columns("Resource, and what changed", "Before", "After", "Fall", "Safe saving"), [
    ...rows.map(({ name, change, before, after, safe, remark, ids }) => {
      const id = ids.find((each) => timeline.nodes.has(each) && timeline.resource(each).label === name) ?? ids[0];
      return columns(
        [id ? link(name, () => showDetails(timeline, id)) : html("b", {}, name), ` ${change || "its cover by reservations changed"}`, remark && html("small", {}, remark)],
        dollars(before),
        dollars(after),
        dollars(before - after),
        html("span", { class: safe > 0 ? "good" : "bad" }, dollars(safe)),
      );
    }),
    columns("Total", ...[sum("before"), sum("after"), sum("before") - sum("after"), timeline.saved.get("safe")].map(dollars))
      .map((cell) => html("b", {}, cell)),
  ]));
}
