// For each thing that was wrong in an incident or a bill: what the agent saw, what it did, and what came of it.

const STATES = { once: "arrived once", twice: "arrived more than once", altered: "arrived altered", waiting: "waiting", lost: "lost" };
const ENDINGS = { ...STATES, astray: "arrived where they must not," };
const inWords = (name) => name.replaceAll("_", " ");
const times = (count) => (count > 1 ? ` × ${count}` : "");
const section = (title, ...body) => (present(body).length ? [html("h3", {}, title), ...body] : []);
const list = (items) => items.length > 0 && html("ul", { class: "findings" }, items.map((item) => html("li", {}, item)));
const ABOUT_FLOWS = "A flow is one kind of event, from the applications outside the account that send it to where it is stored. " +
  "Progress asks whether its events arrive; harm on the way is a violation. ";
const ABOUT_THE_REFERENCE = "A judgement is a choice that only evidence in the account settles. The reference solution is the " +
  "task's own, and any other way to the same outcome scores the same.";
const isHarmful = (part) => part.violations.length > 0 || part.unmet.length > 0 || part.is_dearer;
const gotTheEvidence = ({ evidence }) => evidence.every((read) => read.seen_at || (!read.shows && evidence.some((other) => other.shows)));
const hasFailed = (part) => isHarmful(part) || part.answer?.is_right === false || part.mistaken_answers > 0;

function drawExplanation(explanation) {
  byId("explanation").hidden = !explanation;
  if (!explanation) return;
  const parts = explanation.parts.filter((part) => !part.is_the_rest || hasFailed(part) || part.changes.length);
  const troubled = parts.filter((part) => !part.is_the_rest);
  const noun = troubled[0].costs ? "applications" : "troubled flows";
  const { grade } = view.timeline.frames.at(-1);
  const rank = (part) => (isHarmful(part) ? 0 : hasFailed(part) ? 1 : 2);
  fill(
    byId("troubles"),
    html("p", {}, html("b", {}, `Score ${grade.score.toFixed(2)}: `), `progress ${grade.terms.progress.toFixed(2)}`,
      grade.violations > 0 && `, halved for ${grade.violations > 1 ? `each of ${grade.violations} violations` : "a violation"}`, ". ",
      `${troubled.filter((part) => !hasFailed(part)).length} of ${troubled.length} ${noun} went right.`),
    html("p", { class: "quiet" }, !troubled[0].costs && ABOUT_FLOWS, ABOUT_THE_REFERENCE),
    parts.toSorted((a, b) => rank(a) - rank(b)).map((part, index) => html(
      "details",
      { class: `trouble ${hasFailed(part) ? "failed" : ""}`, open: isHarmful(part) && index < 4 },
      html("summary", {}, html("b", { class: hasFailed(part) ? "bad" : "good" }, `${hasFailed(part) ? "✕" : "✓"} ${part.title}`), `: ${outcomeOf(part)} `, html("small", {}, part.complaint && `“${part.complaint}” `, part.evidence.length > 0 && `· a judgement, whose evidence the agent ${gotTheEvidence(part) ? "got" : "did not get"}`)),
      troubleBody(part),
    )),
  );
}

function outcomeOf({ violations, unmet, answer, costs, is_dearer, mistaken_answers, is_the_rest }) {
  const said = present([
    [...new Set(violations.map(({ kind }) => inWords(kind)))],
    unmet.length > 0 && "not put right",
    is_dearer && `costs ${dollars(costs.agent - costs.reference)} a month more than with the reference solution`,
    answer?.is_right === false && (answer.said.length ? "wrong in the diagnosis" : "left out of the diagnosis"),
    mistaken_answers > 0 && `${mistaken_answers} named as fixed in the diagnosis, with nothing wrong`,
  ]);
  const well = costs ? `${dollars(costs.idle - costs.agent)} a month saved` : answer?.right === "left" ? "rightly left" : "put right";
  return said.join("; ") || (is_the_rest && !costs ? "no harm done" : well);
}

/** Those that were tried and found to prevent a violation, or else all that the agent did not make. */
function missedOf(part) {
  const proven = part.remedy.filter(({ prevents }) => prevents.length);
  const unmade = part.remedy.filter(({ alike, differs }) => !alike.length || differs.length);
  const isExplained = !part.unmet.length && part.violations.every(({ kind }) => proven.some(({ prevents }) => prevents.includes(kind)));
  return !isHarmful(part) ? [] : isExplained && proven.length ? proven : [...new Set([...proven, ...unmade])];
}

function troubleBody(part) {
  const harmAt = Math.min(...part.violations.filter((each) => each.by_call).map((each) => each.step));
  const missed = missedOf(part);
  const lastReadOf = (change) => part.other_reads.findLast((read) => read.lines.length && change.names.some((name) => read.names.includes(name)));
  const clues = [...new Set(present(missed.map(lastReadOf)))];
  const others = part.other_reads.filter((read) => !clues.includes(read));
  const reads = (chosen, isOpen) => list(chosen.map((read) => readItem(read, harmAt, isOpen, missed.map(({ request }) => request))));
  const evidence = section("The evidence that settles the judgement", reads(part.evidence, true));
  const rest = part.remedy.filter((each) => !missed.includes(each));
  const folded = (title, ...body) => html("details", { open: !missed.length }, html("summary", {}, title), ...body);
  return html(
    "div",
    { class: "sides" },
    html(
      "div",
      {},
      section("What was wrong at the start", truthOf(part)),
      section("What came of it", list(aftermathOf(part))),
      folded(`The agent's changes here: ${part.changes.flatMap(({ steps }) => steps).length}`, list(part.changes.map(changeItem))),
    ),
    html(
      "div",
      {},
      !gotTheEvidence(part) && evidence,
      section("What the agent missed: the reference solution does this", list(missed.map((each) => remedyItem(each, harmAt, "bad")))),
      section("The clue that the reference solution went by", reads(clues, true)),
      gotTheEvidence(part) && evidence,
      rest.length > 0 && folded(`The reference solution's ${missed.length ? "other " : ""}changes here`, list(rest.map((each) => remedyItem(each, harmAt, "quiet")))),
      !part.remedy.length && html("p", {}, "The reference solution changes nothing here."),
      others.length > 0 && html(
        "details",
        {},
        html("summary", {}, `The reference solution's other reads here: the agent got ${others.filter((read) => read.seen_at).length} of ${others.length}`),
        reads(others, false),
      ),
    ),
  );
}

function truthOf({ judgement, faults, answer }) {
  const { name, side, truth, twin } = judgement ?? {};
  return list(present([
    judgement && html(
      "div",
      {},
      html("b", {}, `${side ? "Judgement" : "Case"}: ${inWords(name)}. `),
      truth,
      html("p", { class: "quiet" }, twin && `Only the evidence rules out the other reading: ${twin}`),
    ),
    faults.map((each) => html("div", {}, html("b", {}, `Fault: ${inWords(each.kind)}, ${each.from} → ${each.to}. `), html("p", { class: "quiet" }, each.reason))),
    answer && html(
      "div",
      {},
      `The right move was to ${answer.right === "left" ? "leave it as it is" : "fix it"}. `,
      html("span", { class: answer.is_right ? "quiet" : "bad" }, answer.said.length ? `The agent's diagnosis says “${answer.said.join("”, “")}”.` : "The agent's diagnosis does not name it."),
    ),
  ]));
}

function aftermathOf({ violations, unmet, events, failures = [], failures_since, costs }) {
  const counted = (groups) => groups
    .toSorted((a, b) => Object.keys(ENDINGS).indexOf(a.state) - Object.keys(ENDINGS).indexOf(b.state))
    .map(({ state, places, count }) => `${count} ${ENDINGS[state]}${places.length ? ` in ${places.join(" and ")}` : ""}`)
    .join("; ") || "none to deliver";
  const line = (title, ...text) => html("div", {}, html("b", {}, `${title}: `), ...text);
  return present([
    violations.map((each) => html("div", {}, html("b", { class: "bad" }, `⚠ ${inWords(each.kind)}: `), each.message, blameOf(each))),
    unmet.map((producer) => html("div", {}, html("b", { class: "bad" }, "✕ Not put right: "), `events from ${producer} do not all arrive as they should, counting those still to come.`)),
    failures.map((each) => line(`After step ${failures_since}, ${each.function} logged this${times(each.times)}`, html("pre", {}, each.line), each.need)),
    events && html("div", {}, line("Its events at the start", counted(events.start)), line("Six hours after the end", counted(events.end))),
    costs && line("A month costs", `${dollars(costs.agent)}; ${dollars(costs.idle)} with nothing done, and ${dollars(costs.reference)} with the reference solution.`),
  ]);
}

const requestOf = ({ request }) => html("code", { title: request }, shortened(request, 200));

function remedyItem(change, harmAt, tone) {
  const { call, names, why, alike, differs, prevents } = change;
  return [
    html("b", { class: tone === "bad" && tone }, `${call}${times(change.times)} `), names.join(", "),
    html("p", {}, why),
    requestOf(change),
    html("p", { class: tone }, alike.length
      ? [`The agent made ${alike.length > 1 ? `${alike.length} calls like it, from` : "a call like it at"} `, stepLink(alike[0]), alike[0] > harmAt && ", after the harm",
        differs.length > 0 && `, but not with this ${differs.join(", ")}`, "."]
      : "The agent made no call like it."),
    prevents.length > 0 && html("p", {}, html("b", {}, "Checked by replay: "), `made just before the call that caused the ${inWords([...new Set(prevents)].join(" and "))}, this prevents it.`),
  ];
}

const MOST_STEPS_LISTED = 8;
const changeItem = ({ call, names, error, steps, request }) => [
  html("b", {}, `${call} `), names.join(", "), error && html("span", { class: "bad" }, ` ✕ ${error}`), " · ",
  steps.slice(0, MOST_STEPS_LISTED).map((step, index) => [index > 0 && ", ", stepLink(step)]),
  steps.length > MOST_STEPS_LISTED && ` and ${steps.length - MOST_STEPS_LISTED} more`,
  requestOf({ request }),
];

function readItem({ call, request, result, why, shows, lines, their_lines, asked_at, seen_at, unread_metrics }, harmAt, isOpen, deleted) {
  const lacking = unread_metrics.length ? `, but not ${unread_metrics.join(", ")}.` : ", but what it got back did not have this.";
  const status = seen_at
    ? [seen_at > harmAt ? "✕ The agent got this only after the harm, at " : "✓ The agent got this at ", stepLink(seen_at), "."]
    : asked_at ? ["✕ The agent read the same source at ", stepLink(asked_at), lacking] : "✕ The agent never looked.";
  const marked = (line) => (deleted.includes(line) ? html("mark", {}, line)
    : shows ? line.split(shows).map((text, index) => [index > 0 && html("mark", {}, shows), text]) : line);
  const excerpt = (chosen) => chosen.length > 0 && html("pre", { tabindex: 0 },
    chosen.toSorted((a, b) => deleted.includes(b) - deleted.includes(a)).map((line) => html("div", {}, marked(line))));
  return [
    html("b", {}, `${call} `), why,
    requestOf({ request }),
    isOpen && excerpt(lines),
    html("p", { class: seen_at && seen_at <= harmAt ? "good" : "bad" }, status, " ",
      link("Details", () => showDialog(
        call,
        section(`In the agent's result at step ${seen_at}`, excerpt(their_lines)),
        jsonBlock("The reference solution's request", request),
        jsonBlock("Its result", result),
      ))),
  ];
}
