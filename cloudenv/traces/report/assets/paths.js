// The ways through the network that connections take, those that are blocked first.

function drawPaths({ paths }) {
  const blockedFirst = [...paths.values()].sort((a, b) => !a.reason - !b.reason);
  byId("network").hidden = !paths.size;
  fill(byId("paths"), blockedFirst.map(({ stops, port, reason }) => html(
    "li",
    {},
    html("b", { class: reason ? "bad" : "good" }, reason ? "✕ Blocked: " : "✓ Open: "),
    html("b", {}, `${stops[0].name} → ${stops.at(-1).name} `),
    html("small", {}, `port ${port}`),
    html("ol", { class: "stops" }, stops.map(({ kind, name, blocks }, index) => html(
      "li",
      { class: blocks ? "blocks" : reason && index === stops.length - 1 && "unreached" },
      html("small", {}, blocks && "✕ ", kind),
      name || "none",
    ))),
    html("p", { class: "bad" }, reason),
  )));
}
