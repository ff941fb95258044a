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

function drawCall({ step, frame: { call, differed, done } }) {
  byId("call-title").textContent = call ? `Step ${step}: ${call.name}` : "The start";
  if (!call) {
    fill(byId("call"), html("p", { class: "quiet" }, "The account as the agent finds it. Each later step is one call."));
    return;
  }
  fill(
    byId("call"),
    html("p", { class: call.error ? "bad" : "good" }, call.error ? `✕ ${call.error}` : "✓ Succeeded"),
    differed && html("p", { class: "bad" }, `≠ Differs from the recording: ${differed}`),
    done && html("p", {}, "This step ended the episode."),
    call.reasoning && [html("h3", {}, "Reasoning"), html("p", {}, call.reasoning)],
    jsonBlock("Request", call.request),
    jsonBlock("Result", call.result),
  );
}
