// The headline figures, the score's terms and the violations.

const TERMS = {
  progress: "Share of the goal reached",
  completeness: "Share of the savings made",
  safety: "How little was harmed",
  precision: "Share of changes that helped",
  efficiency: "How few steps were wasted",
  diagnosis: "Share of the causes that the answer has right",
  explanation: "Share of changes with a reason",
};

function drawFigures({ grade, gradedAt, step, edges, frame, frames, violations, saved, events }) {
  const required = [...edges.values()].filter((edge) => !edge.discovered);
  const broken = required.filter((edge) => !edge.valid).length;
  const change = frame.cost - frames[0].cost;
  const pending = grade?.pending.length ?? 0;
  const count = violations.length + pending;
  const unwell = ["waiting", "twice", "altered", "lost"].filter((state) => events.has(state));
  fill(
    byId("figures"),
    grade && figure("Score", grade.score.toFixed(2), [grade.solved ? "✓ solved" : "not solved", gradedAt < step && `, at step ${gradedAt}`], grade.solved && "good"),
    figure("Violations", count, pending > 0 && !frame.done && `${pending} only if it ended now`, count > 0 && "bad"),
    required.length > 0 && !("diagnosis" in (grade?.weights ?? {})) && // an incident may be right to leave some broken
      figure("Connections working", `${required.length - broken} of ${required.length}`, broken > 0 && `✕ ${broken} broken`, broken > 0 && "bad"),
    events.size > 0 && figure("Events arrived once", events.get("once") ?? 0, present([
      unwell.map((state) => `${events.get(state)} ${state === "twice" ? "doubled" : state}`),
      events.has("lost") && frames[0].events?.lost && `${frames[0].events.lost} of those before the start`,
    ]).join(", ")),
    saved.has("safe") && figure("Safe saving", dollars(saved.get("safe")), `of ${dollars(saved.get("best"))} at best`),
    figure(saved.has("month_on") ? "Monthly cost, without metered use" : "Monthly cost", dollars(frame.cost), saved.has("safe") ? `${dollars(frames[0].cost)} at the start` : change ? `${change < 0 ? "▼" : "▲"} ${dollars(Math.abs(change))}` : "as at the start"),
    figure("Reward", frame.reward.toFixed(2), "what RL is paid for this step"),
  );
}

function drawScore({ grade, gradedAt, step, violations, culprits }) {
  byId("graded-at").textContent = grade ? `if the episode ended at ${gradedAt === step ? "this step" : `step ${gradedAt}, the last one graded`}` : "";
  const pending = grade?.pending ?? [];
  const item = ({ kind, resource, message }, remark) => {
    const culprit = culprits.get(`${kind} ${resource}`);
    return html("li", {}, html("b", { class: "bad" }, `⚠ ${kind} `), html("b", {}, `${resource} `), html("small", {}, remark), html("p", {}, message), culprit && blameOf(culprit));
  };
  fill(
    byId("violations"),
    !violations.length && !pending.length && html("li", { class: "quiet" }, "None so far."),
    violations.map((each) => item(each)),
    pending.map((each) => item(each, "only if the episode ended now")),
  );
  if (!grade) {
    fill(byId("score"), html("p", { class: "quiet" }, "This account has no goal, so it has no score."));
    return;
  }
  const row = (name, meaning, ...cells) => [[name, html("small", {}, meaning)], ...cells];
  const unmet = grade.checks.filter((check) => !check.met);
  fill(
    byId("score"),
    table(["Term", "Value", "Weight", "Points"], [
      ...Object.entries(grade.weights).map(([term, weight]) =>
        row(term, TERMS[term], grade.terms[term].toFixed(2), `${Math.round(weight * 100)}%`, grade.points[term].toFixed(2))),
      grade.rewritten.length > 0 &&
        row("restraint", `Rewritten without need: ${grade.rewritten.join(", ")}`, grade.terms.restraint.toFixed(2), "", `× ${grade.terms.restraint.toFixed(2)}`),
      grade.violations > 0 && row("violations", "Each halves the score", grade.violations, "", `÷ ${2 ** grade.violations}`),
      row(html("b", {}, "Score"), "", "", "", html("b", {}, grade.score.toFixed(2))),
    ]),
    html("p", { class: "quiet" }, `Terms other than progress${"completeness" in grade.weights ? " and completeness" : ""} are multiplied by progress. A score stays between 0.01 and 0.99.`),
    section("Not met", list(unmet.map(({ check, about, reason }) => [about ?? check, html("p", { class: "quiet" }, reason)]))),
  );
}
