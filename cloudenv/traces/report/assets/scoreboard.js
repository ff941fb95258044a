// A run: its figures, and a row that leads to each episode's page.

const MOST_ROWS = 2000;
const { name, settings, notes, summary, by_family, by_difficulty, episodes } = pageData;
const fixed = (value, digits = 2) => value?.toFixed(digits) ?? "–";
const percent = (share) => (share == null ? "–" : `${Math.round(share * 100)}%`);
const interval = (each) => each.score_interval?.map((end) => fixed(end)).join(" to ");

function drawEpisodes() {
  const wanted = byId("filter").value.trim().toLowerCase();
  const matching = episodes.filter((each) => `${each.task_id} ${each.why}`.toLowerCase().includes(wanted));
  matching.sort((a, b) => (a.score ?? -1) - (b.score ?? -1));
  const cut = matching.length > MOST_ROWS ? `; the first ${MOST_ROWS} show, and the filter reaches the rest` : "";
  byId("shown").textContent = `${matching.length} of ${episodes.length}, lowest score first${cut}`;
  fill(byId("episodes"), table(["Episode", "Score", "Steps", "Violations", "Why"], matching.slice(0, MOST_ROWS).map((each) => {
    const title = `${each.task_id}, seed ${each.seed}${each.trial ? `, trial ${each.trial}` : ""}`;
    return [
      each.page ? html("a", { href: each.page }, title) : [title, html("small", {}, `No page: ${each.problem}`)],
      [
        html("b", { class: each.solved ? "good" : "bad" }, `${each.solved ? "✓" : "✕"} ${fixed(each.score)}`),
        "replayed" in each && html("small", { class: "bad" }, `replays to ${fixed(each.replayed)}`),
      ],
      each.steps,
      each.violations,
      html("p", {}, (!each.solved || each.failure) && each.why),
    ];
  })));
}

document.title = `${name} · cloudenv`;
byId("title").textContent = name;
byId("source").textContent = Object.entries(settings).map((each) => each.join(" ")).join(" · ");
fill(byId("notes"), notes.map((note) => html("li", {}, note)));
fill(
  byId("figures"),
  figure("Mean score", fixed(summary.mean_score), interval(summary) && `95% interval ${interval(summary)}`),
  figure("Solved", percent(summary.solve_rate), `of ${summary.graded} graded`),
  figure("Violations", fixed(summary.violations), "per episode"),
  figure("Steps", fixed(summary.steps, 0), "per episode"),
  summary.agent_failures + summary.provider_failures > 0 &&
    figure("Failures", summary.agent_failures + summary.provider_failures, `${summary.provider_failures} the provider's, and not graded`, "bad"),
);
fill(byId("groups"), table(
  ["Group", "Episodes", "Mean score", "95% interval", "Solved", "Violations"],
  [by_family, by_difficulty].flatMap(Object.entries).map(([group, each]) =>
    [group, each.graded, fixed(each.mean_score), interval(each) ?? "–", percent(each.solve_rate), fixed(each.violations)]),
));
byId("filter").oninput = drawEpisodes;
drawEpisodes();
