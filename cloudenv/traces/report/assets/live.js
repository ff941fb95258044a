// The live page's controls.

const SUBMIT = { service: "internal", operation: "Submit" };
const GONE = "The server no longer has this episode: it sat idle for too long, it was discarded, or the server was restarted.";
let started = {}; // the options and the family of the episode
let isBusy = false;
let watching = null; // a token that is the reference agent's for as long as it plays
let isInUse = false; // whether anybody has touched the page since it last asked for news
let trouble = ""; // with the connection, as the last poll found it
const FEW_STEPS = 5;

function say(text, failed = false) {
  Object.assign(byId("status"), { textContent: text, className: failed ? "bad" : "" });
}

const showProblem = (text) => (byId("form-problem").textContent = text);

function drawControls() {
  const left = episode.isRunning && started.max_steps ? started.max_steps - episode.have + 1 : Infinity;
  byId("send").disabled = byId("finish").disabled = !episode.isRunning || Boolean(watching);
  for (const id of ["send", "finish", "start", "watch"]) byId(id).ariaDisabled = isBusy; // which keeps the focus
  byId("watch").textContent = watching ? "Stop and take over" : "Watch the reference agent";
  byId("stop").hidden = !watching;
  byId("play").hidden = Boolean(watching);
  Object.assign(byId("download"), { href: address(`trace?episode_id=${episode.id}`), hidden: !episode.have || episode.isGone });
  byId("alert").textContent = episode.isGone && !isBusy
    ? `${GONE} You can still step through it here, but not go on or download its trace.`
    : trouble || (left <= FEW_STEPS ? `Steps left: ${left}. The last one ends the episode, and submitting takes one.` : "");
}

/** One thing at a time. What is asked for meanwhile is dropped, not kept for later. */
async function alone(work, complain = (text) => say(text, true)) {
  if (isBusy) return;
  isBusy = true;
  drawControls();
  await work().catch((error) => complain(error.status === 404 && episode.isGone ? GONE : error.message));
  isBusy = false;
  drawControls();
}

episode.onChange = (news) => {
  if (news?.first === 0) {
    started = news;
    for (const [id, value] of Object.entries({ task: news.task_id, seed: news.seed, split: news.split })) byId(id).value = value;
    byId("blind").checked = news.view === "blind";
  }
  if (!episode.isRunning) watching = null;
  if (episode.isGone) say(GONE, true);
  else if (!episode.isRunning) {
    const how = episode.have - 1 === started.max_steps ? "has reached its step limit" : "has ended";
    say(`The episode ${how}. Step through it, download its trace, or start another.`);
  }
  if (news?.explanation) byId("explanation").focus();
  if (news) suggestNames(view.timeline, news);
  drawControls();
};

const picked = () => ({
  task_id: byId("task").value,
  seed: byId("seed").valueAsNumber,
  split: byId("split").value,
  view: byId("blind").checked ? "blind" : "full",
});

/** Gives the value of the button that closes it, which is empty for Escape. */
function answerTo(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

/** Says whether it did start one. */
async function start() {
  const options = picked();
  if (watching) stopWatching();
  // After a reload, the page may not yet know what it would discard.
  if (episode.id && !episode.isGone && !episode.have) await episode.catchUp().catch((error) => episode.isGone || Promise.reject(error));
  if (episode.unsaved) {
    byId("discard-text").textContent = `This tab has ${started.task_id} at step ${episode.unsaved}, and you have not downloaded its trace since. A new episode takes its place.`;
    const choice = await answerTo(byId("discard"));
    if (!choice) return false;
    if (choice === "download") await episode.download();
  }
  say("Building the account…");
  await episode.start(options);
  clearForm({ fields: true });
  say(options.view === "blind" ? "You are playing blind: you see only what your calls return, until you submit." : "");
  return true;
}

/** The reference agent goes on from where the episode stands, if that is the one picked. */
async function watch() {
  const isPicked = Object.entries(picked()).every(([name, value]) => started[name] === value);
  if (!(episode.isRunning && isPicked) && !(await start())) return;
  const planned = await episode.about((named) => ask("viewer/reference", named));
  say("The reference agent is playing.");
  playOn(planned, (watching = {})).catch((error) => {
    stopWatching();
    if (!episode.isGone) say(error.message, true);
  });
}

async function playOn(planned, token) {
  const pause = millisecondsPerStep(planned.length);
  for (const action of [...planned, SUBMIT]) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (watching !== token) return;
    if (!(await episode.step(action))) throw new Error("The reference agent stopped, because a call of its was not made.");
  }
}

function stopWatching() {
  watching = null;
  if (episode.isRunning) say("");
  drawControls();
}

async function send(action) {
  showProblem("");
  const onMade = () => {
    clearForm();
    if (episode.isRunning || !started.ticket) revealCall();
  };
  const wasMade = await episode.step(action, onMade).catch((error) => {
    throw error.status ? error : new Error("No reply came, so the call may have been made. If it was, it shows once the server answers.");
  });
  if (!wasMade) throw new Error("The call was not made: it did not arrive, or the episode had moved on. The page has caught up.");
}

async function submit() {
  const action = { ...SUBMIT, reasoning: byId("reasoning").value.trim() || undefined };
  if (started.ticket) {
    byId("diagnosis").hidden = started.family !== "incident";
    const complaints = Math.max(1, started.ticket.match(/^- /gm)?.length ?? 0);
    while (byId("answers").children.length < complaints) addAnswerRow();
    if (!(await answerTo(byId("submit")))) return;
    if (started.family === "incident") action.payload = { answer: readAnswers() };
  }
  await send(action);
}

async function poll(awaited) {
  if (episode.id && !episode.isGone && !document.hidden) {
    const wasInUse = isInUse;
    isInUse = false;
    const isCutOff = await episode.catchUp(wasInUse).then(() => false, () => !episode.isGone);
    const isSlow = awaited && awaited === episode.sending;
    if (!isCutOff && episode.isRunning && byId("status").textContent === UNREACHABLE) say("");
    trouble = isCutOff ? `${UNREACHABLE} The page catches up as soon as it can.` : isSlow ? "Waiting for the server to answer the last call…" : "";
    drawControls();
  }
  setTimeout(poll, POLL_MILLISECONDS, episode.sending);
}

// A fast reply can come between the two halves of a double click, or the repeats of a held key.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("#stop, #download, form button:not(.template)")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && !event.target.matches("textarea") && event.preventDefault());
for (const name of ["pointerdown", "keydown", "wheel"]) addEventListener(name, () => (isInUse = true), { passive: true });

byId("picker").onsubmit = (event) => {
  event.preventDefault();
  alone(start);
};
byId("action").onsubmit = (event) => {
  event.preventDefault();
  const isTheEnd = byId("service").value === "internal" && byId("operation").value === "Submit";
  if (!watching) alone(isTheEnd ? submit : async () => send(readAction()), showProblem);
};
byId("answers").onkeydown = (event) => {
  if (event.key === "Enter") event.preventDefault(); // which would submit a diagnosis that is half written
};
byId("download").onclick = (event) => {
  event.preventDefault();
  episode.download().catch((error) => episode.isGone || say(`The trace was not downloaded. ${error.message}`, true));
};
byId("watch").onclick = () => (watching ? stopWatching() : byId("picker").reportValidity() && alone(watch));
byId("stop").onclick = stopWatching;
byId("finish").onclick = () => alone(submit, showProblem);
byId("add-answer").onclick = addAnswerRow;
byId("task").onchange = () => (byId("blind").checked = pageData.blind.includes(byId("task").value));
byId("service").onchange = () => loadOperations().catch((error) => showProblem(error.message));
byId("operation").onchange = () => loadFields().catch((error) => showProblem(error.message));

fill(byId("task"), Object.entries(pageData.tasks).map(([label, ids]) => html("optgroup", { label }, ids.map(option))));
fill(byId("service"), pageData.services.map(option)).value = "s3";
byId("service").onchange();
if (episode.id) {
  say("Fetching this tab's episode…");
  await alone(() => episode.catchUp().then(() => episode.isRunning && say("This tab's episode goes on.")));
} else say("Pick a task and press Start to get a simulated AWS account of your own, or watch the reference agent solve it.");
setTimeout(poll, POLL_MILLISECONDS);
