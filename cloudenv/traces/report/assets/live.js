// This tab's own episode on the server.

let episodeId = null;
let watching = null;
let started = null; // the task and seed of the episode
let planned = null; // what the reference agent will do next, until somebody else acts
let queue = Promise.resolve();

function say(text, failed = false) {
  Object.assign(byId("status"), { textContent: text, className: failed ? "bad" : "" });
}

/** Frames are differences, so requests that change the episode go one at a time. */
function inTurn(work, complain = (text) => say(text, true)) {
  queue = queue.then(work).catch((error) => complain(error.message));
  return queue;
}

const leave = (id) => id && ask("viewer/leave", { episode_id: id }).catch(() => {});

const picked = () => `${byId("task").value} ${byId("seed").value}`;

async function start() {
  stopWatching();
  say("Building the account…");
  const wanted = picked();
  const request = () => ask("viewer/start", { task_id: byId("task").value, seed: byId("seed").valueAsNumber });
  const episode = await request().catch(async (error) => {
    if (error.status !== 503 || !episodeId) throw error;
    await leave(episodeId); // The server is full, and this tab holds one of its places.
    return request();
  });
  await leave(episodeId);
  episodeId = episode.episode_id;
  started = wanted;
  Object.assign(byId("download"), { href: address(`trace?episode_id=${episodeId}`), hidden: false });
  view.open(episode);
  afterChange();
  say("");
}

async function takeStep(action) {
  view.append(await ask("viewer/step", { episode_id: episodeId, action }));
  afterChange();
}

function afterChange() {
  const done = Boolean(view.timeline.frame.done);
  byId("send").disabled = byId("finish").disabled = done;
  byId("form-problem").textContent = "";
  suggestNames(view.timeline);
  if (done) say("The episode has ended. Step through it, download its trace, or start another.");
}

async function plan() {
  planned = await ask("viewer/reference", { episode_id: episodeId });
}

async function takePlannedStep() {
  if (!planned) await plan();
  await takeStep(planned.shift() ?? SUBMIT);
}

/** The reference agent goes on from where the episode stands. */
async function watch() {
  if (started !== picked() || view.timeline.frame.done) await start();
  await plan().catch(async (error) => {
    if (error.status !== 404) throw error;
    await start(); // The server has freed the episode.
    await plan();
  });
  const pause = millisecondsPerStep(planned.length);
  const next = () => {
    const timer = setTimeout(() => inTurn(async () => {
      if (watching !== timer) return;
      await takePlannedStep().catch((error) => {
        stopWatching();
        throw error;
      });
      if (view.timeline.frame.done) stopWatching();
      else if (watching === timer) next();
    }), pause);
    watching = timer;
  };
  next();
  byId("watch").textContent = "Stop and take over";
  say("The reference agent is playing.");
}

function stopWatching() {
  watching = null;
  byId("watch").textContent = "Watch the reference agent";
}

const SUBMIT = { service: "internal", operation: "Submit" };
const showProblem = (text) => (byId("form-problem").textContent = text);
const send = (read) => inTurn(() => {
  planned = null;
  return takeStep(read());
}, showProblem);

byId("picker").onsubmit = (event) => {
  event.preventDefault();
  inTurn(start);
};
byId("watch").onclick = () => {
  if (watching) {
    stopWatching();
    say("");
  } else if (byId("picker").reportValidity()) inTurn(watch);
};
byId("action").onsubmit = (event) => {
  event.preventDefault();
  send(readAction);
};
byId("finish").onclick = () => send(() => ({ ...SUBMIT, reasoning: byId("reasoning").value || undefined }));
byId("service").onchange = () => loadOperations().catch((error) => showProblem(error.message));
byId("operation").onchange = () => loadFields().catch((error) => showProblem(error.message));
addEventListener("pagehide", (event) => event.persisted || leave(episodeId));

fill(byId("task"), Object.entries(pageData.tasks).map(([label, ids]) => html("optgroup", { label }, ids.map(option))));
fill(byId("service"), pageData.services.map(option)).value = "s3";
say("Pick a task and press Start to get a simulated AWS account of your own, or watch the reference agent solve it.");
inTurn(loadOperations);
