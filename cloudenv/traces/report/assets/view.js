/** The page: one timeline, and the step of it that every panel shows. */
const view = {
  open({ task_id, family, seed, split, source, ticket, objective, notes = [], frames, explanation, blind = false }) {
    this.pause();
    this.blind = blind;
    this.timeline = new Timeline(frames);
    this.parts = layOut(this.timeline.everyEdge);
    const [lead, ...rest] = objective.slice(ticket?.length ?? 0).trim().split("\n");
    document.title = `${task_id} · cloudenv`;
    byId("title").textContent = task_id;
    byId("source").textContent = present([source, `seed ${seed}`, split === "test" && "test split"]).join(" · ");
    byId("only-events").hidden = family !== "incident";
    byId("ticket").hidden = !ticket;
    byId("ticket-text").textContent = ticket;
    fill(byId("objective-lead"), html("b", {}, ticket ? "The rules that come with it" : "The task: "), !ticket && lead);
    byId("objective-rest").textContent = [ticket ? lead : "", ...rest].join("\n").trim();
    fill(byId("notes"), notes.map((note) => html("li", {}, note)));
    Object.assign(byId("episode"), { hidden: false, className: blind ? "blind" : "" });
    byId("details").close();
    this.goTo(this.timeline.last);
    drawExplanation(explanation);
  },

  /** Stays where it is, if the reader has gone back to an earlier step and does not ask to `follow`. */
  append(frames, follow) {
    const { timeline } = this;
    const wasAtTheEnd = timeline.step === timeline.last;
    frames.forEach((frame) => timeline.add(frame));
    this.parts = layOut(timeline.everyEdge);
    this.goTo(follow || wasAtTheEnd ? timeline.last : timeline.step);
  },

  goTo(step) {
    const { timeline, parts } = this;
    const focused = document.activeElement.dataset.key;
    timeline.seek(Math.max(0, Math.min(step, timeline.last)));
    const { call } = timeline.frame;
    Object.assign(byId("slider"), { max: timeline.last, value: timeline.step });
    fill(byId("position"), html("b", {}, `Step ${timeline.step} of ${timeline.last} `), call && html("small", { class: call.error && "bad" }, call.error ? "✕ " : "✓ ", call.name));
    drawCalls(timeline, (chosen) => {
      this.goTo(chosen);
      revealCall();
    });
    drawCall(timeline);
    if (this.blind) return;
    drawFigures(timeline);
    drawGraph(timeline, parts);
    drawPaths(timeline);
    drawCharts(timeline);
    drawScore(timeline);
    drawSavings(timeline);
    drawResources(timeline);
    if (focused) byKey(focused)?.focus({ preventScroll: true });
  },

  move(steps) {
    this.goTo(this.timeline.step + steps);
  },

  play() {
    if (this.timeline.step === this.timeline.last) this.goTo(0);
    byId("play").textContent = "Pause";
    this.timer = setInterval(() => {
      if (pointer.isDown) return;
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

/** A click is lost if its element is drawn anew between the press and the release, so what is automatic waits. */
const pointer = {
  isDown: false,
  async released() {
    while (this.isDown) await new Promise((resolve) => setTimeout(resolve, 20));
  },
};
addEventListener("pointerdown", ({ target, button }) => (pointer.isDown = button === 0 && !target.closest("select, input")), true);
for (const name of ["pointerup", "pointercancel", "blur"]) addEventListener(name, () => setTimeout(() => (pointer.isDown = false)));

const millisecondsPerStep = (steps) => Math.max(120, Math.min(900, 15000 / steps));

byId("slider").oninput = (event) => view.goTo(event.target.valueAsNumber);
byId("previous").onclick = () => view.move(-1);
byId("next").onclick = () => view.move(1);
byId("play").onclick = () => (view.timer ? view.pause() : view.play());
byId("filter").oninput = () => view.move(0);
byId("details-close").onclick = () => byId("details").close();
byId("calls").onkeydown = (event) => {
  const steps = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity }[event.key];
  if (!steps) return;
  event.preventDefault();
  view.move(steps);
};
