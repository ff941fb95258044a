// A layered drawing: each connected part on its own, with its edges pointing right wherever a cycle allows.

const BOX = { width: 170, height: 40, column: 232, row: 50, margin: 6 };

function layOut(everyEdge) {
  const vertices = new Map();
  const vertex = (id) => vertices.get(id) ?? vertices.set(id, { id, out: [], near: [] }).get(id);
  for (const [key, { source, target }] of everyEdge) {
    const [from, to] = [vertex(source), vertex(target)];
    from.out.push({ key, to });
    from.near.push(to);
    to.near.push(from);
  }
  const placed = new Set();
  const parts = [];
  for (const first of vertices.values()) {
    if (placed.has(first)) continue;
    const part = new Set([first]);
    for (const each of part) {
      placed.add(each);
      each.near.forEach((other) => part.add(other));
    }
    parts.push(layOutPart([...part]));
  }
  return parts.sort((a, b) => b.nodes.length - a.nodes.length);
}

function layOutPart(nodes) {
  assignColumns(nodes);
  const columns = [];
  const place = (slot) => (columns[slot.column] ??= []).push(Object.assign(slot, { left: [], right: [] }));
  nodes.forEach(place);
  // An edge keeps a slot free in each column that it crosses, so that it runs through no box.
  const routes = nodes.flatMap((from) =>
    from.out.map(({ key, to }) => {
      const backwards = to.column < from.column;
      const [start, end] = backwards ? [to, from] : [from, to];
      const slots = [start];
      for (let column = start.column + 1; column < end.column; column++) {
        slots.push({ column });
        place(slots.at(-1));
      }
      slots.push(end);
      slots.slice(1).forEach((slot, index) => {
        slot.left.push(slots[index]);
        slots[index].right.push(slot);
      });
      // Edges between the same two boxes run side by side.
      const pair = [...new Set([from, to])].flatMap((end) => end.out.filter((edge) => edge.to === (end === from ? to : from)));
      const keys = pair.map((edge) => edge.key).sort();
      const shift = (keys.indexOf(key) - (keys.length - 1) / 2) * Math.min(20, BOX.height / keys.length);
      return { key, slots, backwards, shift };
    }),
  );
  assignRows(columns);
  const slots = columns.flat();
  const top = Math.min(...slots.map((slot) => slot.row));
  for (const slot of slots) {
    slot.x = BOX.margin + slot.column * BOX.column;
    slot.y = BOX.margin + (slot.row - top) * BOX.row + BOX.height / 2;
  }
  const loops = routes.some(({ slots }) => slots[0] === slots[1]);
  return {
    nodes: slots.filter((slot) => slot.id),
    routes,
    width: (columns.length - (loops ? 0.7 : 1)) * BOX.column + BOX.width + 2 * BOX.margin,
    height: Math.max(...slots.map((slot) => slot.y)) + BOX.height / 2 + BOX.margin,
  };
}

function assignColumns(nodes) {
  const finished = new Map();
  const visit = (node) => {
    if (node.column === 0) return;
    node.column = 0;
    node.out.forEach(({ to }) => visit(to));
    finished.set(node, finished.size);
  };
  nodes.forEach(visit);
  const onward = (node) => node.out.map(({ to }) => to).filter((to) => finished.get(to) < finished.get(node));
  for (const node of [...finished.keys()].reverse()) {
    for (const to of onward(node)) to.column = Math.max(to.column, node.column + 1);
  }
  // A source moves up to what it feeds.
  for (const node of nodes) {
    const fed = onward(node).map((to) => to.column);
    if (node.column === 0 && fed.length) node.column = Math.min(...fed) - 1;
  }
}

/** Sweeps back and forth, drawing each slot towards the mean row of its neighbours. */
function assignRows(columns) {
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  columns.forEach((column) => column.forEach((slot, row) => (slot.row = row)));
  for (const side of ["left", "right", "left", "right", "left"]) {
    for (const column of side === "left" ? columns : columns.toReversed()) {
      for (const slot of column) slot.wish = slot[side].length ? mean(slot[side].map((o) => o.row)) : slot.row;
      column.sort((a, b) => a.wish - b.wish);
      // Slots that would overlap form a run, centred on their wishes.
      const runs = [];
      const topOf = (run) => mean(run.map((slot, index) => slot.wish - index));
      for (const slot of column) {
        let run = [slot];
        while (runs.length && topOf(runs.at(-1)) + runs.at(-1).length > topOf(run)) run = [...runs.pop(), ...run];
        runs.push(run);
      }
      for (const run of runs) {
        const top = topOf(run);
        run.forEach((slot, index) => (slot.row = top + index));
      }
    }
  }
}
