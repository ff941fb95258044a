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
      markedLast.map((route) => edgeShape(route, timeline.edges.get(route.key), numbers.has(route.key))),
      markedLast.filter(({ key }) => numbers.has(key)).map((route) => badge(route, timeline.edges.get(route.key), mark(route.key))),
      nodes.filter(inPlay).map((slot) => nodeShape(slot, timeline)),
    );
    drawing.style.minWidth = `${width * SMALLEST_SCALE}px`;
    return drawing;
  }));

  const faults = [...timeline.faults].filter(([key]) => timeline.edges.has(key));
  faults.sort(([a], [b]) => timeline.edges.get(a).valid - timeline.edges.get(b).valid);
  fill(byId("broken"), faults.map(([key, { reason, repairedAt }]) => {
    const { source, target, action, valid, discovered } = timeline.edges.get(key);
    return html(
      "li",
      { "data-key": `reason ${key}`, tabindex: -1 },
      html("button", { class: `link ${valid ? "good" : "bad"}`, title: "Show it in the graph", click: () => jumpTo(`badge ${key}`) }, mark(key)),
      html("b", { class: valid ? "good" : "bad" }, ` ${valid ? `Repaired at step ${repairedAt}` : "Broken"}: `),
      html("b", {}, `${timeline.resource(source).label} → ${timeline.resource(target).label} `),
      html("small", {}, action, discovered && " · the task does not ask for it"),
      html("p", { class: valid && "quiet" }, valid && "Was: ", reason),
    );
  }));
}

function jumpTo(key) {
  byKey(key).scrollIntoView({ block: "center", inline: "nearest" });
  byKey(key).focus({ preventScroll: true });
}

/** The attributes that make a shape work as a button does. */
function pressable(key, label, click) {
  const keydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    click();
  };
  return { role: "button", tabindex: 0, "data-key": key, "aria-label": label, click, keydown };
}

function nodeShape({ id, x, y }, timeline) {
  const resource = timeline.resource(id);
  const { label, kind, cost, absent, changed } = resource;
  const facts = [kind, absent || (cost > 0 && dollars(cost))].filter(Boolean).join(" · ");
  return svg(
    "g",
    {
      class: `node ${absent ? "absent" : ""} ${changed ? "changed" : ""} ${passesFilter(resource) ? "" : "filtered"}`,
      transform: `translate(${x} ${y - BOX.height / 2})`,
      ...pressable(`node ${id}`, `${label}, ${facts}`, () => showDetails(timeline, id)),
    },
    svg("title", {}, id),
    svg("rect", { width: BOX.width, height: BOX.height, rx: 7 }),
    svg("text", { class: "name", x: 9, y: 17 }, shortened(label, 20)),
    svg("text", { class: "quiet", x: 9, y: 32 }, changed && "● ", shortened(facts, 28)),
  );
}

function courseOf({ slots, backwards, shift }) {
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
  return { path, tip, middle };
}

function edgeShape(route, edge, wasBroken) {
  const { path, tip: [x, y, side] } = courseOf(route);
  return svg(
    "g",
    { class: `edge ${edge.valid ? (wasBroken ? "repaired" : "") : "broken"} ${edge.discovered ? "discovered" : ""}` },
    svg("title", {}, `${edge.source} → ${edge.target} (${edge.action}): ${edge.valid ? "works" : edge.reason}`),
    svg("path", { d: path }),
    svg("polygon", { points: `${x},${y} ${x + 8 * side},${y - 4.5} ${x + 8 * side},${y + 4.5}` }),
  );
}

function badge(route, edge, mark) {
  const [x, y] = courseOf(route).middle;
  return svg(
    "g",
    { class: `badge ${edge.valid ? "good" : "bad"}`, ...pressable(`badge ${route.key}`, `${mark}: go to its reason`, () => jumpTo(`reason ${route.key}`)) },
    svg("rect", { x: x - 18, y: y - 9, width: 36, height: 18, rx: 9 }),
    svg("text", { x, y: y + 4 }, mark),
  );
}
