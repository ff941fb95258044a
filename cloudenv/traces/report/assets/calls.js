// The list of calls, which holds those near the current step, and that step's call in full.

const CALLS_EITHER_SIDE = 150;

function drawCalls({ frames, step, last }, goTo) {
  const list = byId("calls");
  const hadFocus = list.contains(document.activeElement);
  const [from, to] = [Math.max(0, step - CALLS_EITHER_SIDE), Math.min(last, step + CALLS_EITHER_SIDE)];
  byId("calls-range").textContent = to - from < last ? `${from} to ${to} of ${last}; the slider reaches the rest` : "";
  fill(list, frames.slice(from, to + 1).map(({ call, differed }, offset) => {
    const index = from + offset;
    return html("li", {}, html(
      "button",
      { "aria-current": index === step && "step", tabindex: index === step ? 0 : -1, click: () => goTo(index) },
      html("span", {}, index),
      call && html("span", { class: call.error ? "bad" : "good" }, call.error ? "✕" : "✓"),
      html("span", {}, call ? shortened(call.name, 44) : "The start"),
      html("small", {}, differed && "≠ the recording ", call?.error ?? call?.reasoning),
    ));
  }));
  const current = list.children[step - from];
  const top = current.offsetTop - list.scrollTop;
  if (top < 0 || top + current.offsetHeight > list.clientHeight) list.scrollTop = current.offsetTop - list.clientHeight / 2;
  if (hadFocus) current.firstChild.focus({ preventScroll: true });
}

const callTitle = (step, { call }) => (call ? `Step ${step}: ${call.name}` : "The start");

function callBody({ call, differed, done }) {
  if (!call) return html("p", { class: "quiet" }, "The account as the agent finds it. Each later step is one call.");
  return [
    html("p", { class: call.error ? "bad" : "good" }, call.error ? `✕ ${call.error}` : "✓ Succeeded"),
    html("p", {}, call.notices),
    differed && html("p", { class: "bad" }, `≠ Differs from the recording: ${differed}`),
    done && html("p", {}, "This step ended the episode."),
    call.reasoning && [html("h3", {}, "Reasoning"), html("p", {}, call.reasoning)],
    jsonBlock("Request", call.request),
    jsonBlock("Result", call.result),
  ];
}

function drawCall({ step, frame }) {
  byId("call-title").textContent = callTitle(step, frame);
  fill(byId("call"), callBody(frame));
}

/** In a narrow window, the call is above or below whatever chose it. */
function revealCall() {
  const { top, bottom } = byId("call-card").getBoundingClientRect();
  const end = Math.min(bottom, top + innerHeight / 2);
  if (top < byId("stepper").getBoundingClientRect().bottom || end > innerHeight) byId("call-card").scrollIntoView();
}

/** Opens that step's call over the page, so that the reader keeps their place. */
const stepLink = (step) => link(`step ${step}`, () =>
  showDialog(callTitle(step, view.timeline.frames[step]), callBody(view.timeline.frames[step]), html("p", {}, link("Show the account at this step", () => {
    byId("details").close();
    view.goTo(step);
    revealCall();
  }))));

function blameOf({ step, by_call }) {
  const { call } = view.timeline.frames[step];
  if (!call) return html("p", {}, "It was there from the start.");
  if (!by_call) return html("p", {}, "No one call caused it: it came as time passed, by ", stepLink(step), ".");
  return html("div", {}, "Caused by ", stepLink(step), ": ", html("b", {}, call.name), call.request && html("code", {}, shortened(call.request, 200)));
}

function showDialog(title, ...body) {
  byId("details-title").textContent = title;
  fill(byId("details-body"), body);
  if (byId("details").open) byId("details-close").focus();
  else byId("details").showModal();
}
