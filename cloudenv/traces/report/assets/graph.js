// The connections: the drawing, and the list of reasons that its numbers point to.

const SMALLEST_SCALE = 0.75;

function drawGraph(timeline, parts) {
  const numbers = new Map([...timeline.faults.keys()].map((key, index) => [key, index + 1]));
  const mark = (key) => `${timeline.edges.get(key).valid ? "✓" : "✕"} ${numbers.get(key)}`;
  byId("pipeline").hidden = !parts.length;
  fill(byId("graph"), parts.map(({ nodes, routes, width, height }) => {
    const live = routes.filter(({ key }) => timeline.edges.has(key));
    const inPlay = (slot) => timeline.existed.has(slot.id) || live.some(({ slots }) => slots.includes(slot));
    const markedLast = live.toSorted((a, b) => numbers.has(a.key) - numbers.has(b.key));
    const drawing = svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, width, height },
      markedLast.map((route) => edgeShape(route, timeline.edges.get(route.key), numbers.has(route.key) && mark(route.key))),
      nodes.filter(inPlay).map((slot) => nodeShape(slot, timeline)),
    );
    drawing.style.minWidth = `${width * SMALLEST_SCALE}px`;
    return drawing;
  }));

  const faults = [...timeline.faults].filter(([key]) => timeline.edges.has(key));
  faults.sort(([a], [b]) => timeline.edges.get(a).valid - timeline.edges.get(b).valid);
  fill(byId("broken"), faults.map(([key, { reason, repairedAt }]) => {
    const { source, target, action, valid } = timeline.edges.get(key);
    return html(
      "li",
      {},
      html("b", { class: valid ? "good" : "bad" }, `${mark(key)} ${valid ? `Repaired at step ${repairedAt}` : "Broken"}: `),
      html("b", {}, `${timeline.resource(source).label} → ${timeline.resource(target).label} `),
      html("small", {}, action),
      html("p", { class: valid && "quiet" }, valid && "Was: ", reason),
    );
  }));
}

function nodeShape({ id, x, y }, timeline) {
  const { label, kind, cost, absent, changed } = timeline.resource(id);
  const facts = [kind, absent || (cost > 0 && dollars(cost))].filter(Boolean).join(" · ");
  const open = () => showDetails(timeline, id);
  const keydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    open();
  };
  return svg(
    "g",
    {
      class: `node ${absent ? "absent" : ""} ${changed ? "changed" : ""}`,
      transform: `translate(${x} ${y - BOX.height / 2})`,
      role: "button", tabindex: 0, "aria-label": `${label}, ${facts}`, click: open, keydown,
    },
    svg("title", {}, id),
    svg("rect", { width: BOX.width, height: BOX.height, rx: 7 }),
    svg("text", { class: "name", x: 9, y: 17 }, shortened(label, 23)),
    svg("text", { class: "quiet", x: 9, y: 32 }, changed && "● ", shortened(facts, 28)),
  );
}

function edgeShape({ slots, backwards, shift }, edge, mark) {
  const [first, last] = [slots[0], slots.at(-1)];
  const start = first.x + BOX.width;
  let path, tip, middle;
  if (first === last) {
    path = `M${start} ${first.y - 10}c45 -8 45 28 0 20`;
    tip = [start, first.y + 10, 1];
    middle = [start + 36, first.y];
  } else {
    path = `M${start} ${first.y + shift}`;
    slots.slice(1).forEach((slot, index) => {
      const bend = slot.x - (BOX.column - BOX.width) / 2;
      const [from, to] = [slots[index].y + shift, slot.y + shift];
      path += `C${bend} ${from} ${bend - 8} ${to} ${slot.x - 6} ${to}h${slot === last ? 6 : BOX.width + 6}`;
      middle = [bend - 4, (from + to) / 2];
    });
    tip = backwards ? [start, first.y + shift, 1] : [last.x, last.y + shift, -1];
  }
  const [x, y, side] = tip;
  return svg(
    "g",
    { class: `edge ${edge.valid ? (mark ? "repaired" : "") : "broken"}` },
    svg("title", {}, `${edge.source} → ${edge.target} (${edge.action}): ${edge.valid ? "works" : edge.reason}`),
    svg("path", { d: path }),
    svg("polygon", { points: `${x},${y} ${x + 8 * side},${y - 4.5} ${x + 8 * side},${y + 4.5}` }),
    mark && svg("rect", { x: middle[0] - 17, y: middle[1] - 9, width: 34, height: 18, rx: 9 }),
    mark && svg("text", { x: middle[0], y: middle[1] + 4 }, mark),
  );
}
