/** The page: one timeline, and the step of it that every panel shows. */
const view = {
  open({ task_id, seed, source, objective, notes = [], frames }) {
    this.pause();
    this.timeline = new Timeline(frames);
    this.parts = layOut(this.timeline.everyEdge);
    const [lead, ...rest] = objective.trim().split("\n");
    document.title = `${task_id} · cloudenv`;
    byId("title").textContent = task_id;
    byId("source").textContent = [source, `seed ${seed}`].filter(Boolean).join(" · ");
    fill(byId("objective-lead"), html("b", {}, "The task: "), lead);
    byId("objective-rest").textContent = rest.join("\n").trim();
    fill(byId("notes"), notes.map((note) => html("li", {}, note)));
    byId("episode").hidden = false;
    this.goTo(this.timeline.last);
  },

  append(frame) {
    this.timeline.add(frame);
    this.parts = layOut(this.timeline.everyEdge);
    this.goTo(this.timeline.last);
  },

  goTo(step) {
    const { timeline, parts } = this;
    timeline.seek(Math.max(0, Math.min(step, timeline.last)));
    Object.assign(byId("slider"), { max: timeline.last, value: timeline.step });
    fill(byId("position"), html("b", {}, `Step ${timeline.step} of ${timeline.last} `), html("small", {}, timeline.frame.call?.name));
    drawFigures(timeline);
    drawGraph(timeline, parts);
    drawCalls(timeline, (chosen) => this.goTo(chosen));
    drawCall(timeline);
    drawCharts(timeline);
    drawScore(timeline);
    drawResources(timeline, parts);
  },

  move(steps) {
    this.goTo(this.timeline.step + steps);
  },

  play() {
    if (this.timeline.step === this.timeline.last) this.goTo(0);
    byId("play").textContent = "Pause";
    this.timer = setInterval(() => {
      this.move(1);
      if (this.timeline.step === this.timeline.last) this.pause();
    }, millisecondsPerStep(this.timeline.last));
  },

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    byId("play").textContent = "Play";
  },
};

const millisecondsPerStep = (steps) => Math.max(120, Math.min(900, 15000 / steps));

byId("slider").oninput = (event) => view.goTo(event.target.valueAsNumber);
byId("previous").onclick = () => view.move(-1);
byId("next").onclick = () => view.move(1);
byId("play").onclick = () => (view.timer ? view.pause() : view.play());
byId("filter").oninput = () => drawResources(view.timeline, view.parts);
byId("details-close").onclick = () => byId("details").close();
byId("calls").onkeydown = (event) => {
  const steps = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity }[event.key];
  if (!steps) return;
  event.preventDefault();
  view.move(steps);
};
