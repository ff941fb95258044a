// This tab's episode on the server. The page counts its frames, and the server sends those that it lacks.

const UNREACHABLE = "The server cannot be reached.";
const POLL_MILLISECONDS = 3000;
const PATIENCE_MILLISECONDS = 120_000;

/** Without any password in the page's own address, which fetch refuses. */
const address = (path) => new URL(path, location.origin + location.pathname);

/** An error has a `status` if the server answered. */
async function request(path, body, stopWaiting) {
  const signal = AbortSignal.any(present([stopWaiting, AbortSignal.timeout(PATIENCE_MILLISECONDS)]));
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal };
  const reply = await fetch(address(path), body && post).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (reply.ok) return reply;
  const { detail = `The server answered ${reply.status}.` } = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(detail), { status: reply.status });
}

const ask = async (...asked) => (await request(...asked)).json();

/** It outlasts a reload, and a visit to another page. */
const tab = {
  get: (name) => sessionStorage.getItem(`cloudenv ${name}`),
  set: (name, value) => sessionStorage.setItem(`cloudenv ${name}`, value ?? ""),
};

const episode = {
  id: tab.get("episode") || null,
  have: 0, // frames
  isGone: false,
  sending: null, // the call whose reply is awaited
  unconfirmed: new Set(), // the calls that have been sent, and whose frames have not come
  onChange() {},

  get isRunning() {
    return this.have > 0 && !this.isGone && !view.timeline.frames.at(-1).done;
  },

  /** Steps that discarding it would lose. */
  get unsaved() {
    return this.id && !this.isGone && Number(tab.get("saved")) < this.have ? this.have - 1 : 0;
  },

  async start(options) {
    const news = await ask("viewer/start", options).catch(async (error) => {
      if (error.status !== 503 || !this.isRunning) throw error;
      await this.leave(); // The server is full, and this tab holds one of its places.
      return ask("viewer/start", options);
    });
    await this.leave();
    Object.assign(this, { id: news.episode_id, have: 0, isGone: false });
    tab.set("episode", this.id);
    tab.set("saved", 0);
    this.accept(news);
  },

  async leave() {
    if (this.id && !this.isGone) await ask("viewer/leave", { episode_id: this.id }).catch(() => {});
    this.isGone = true;
  },

  /** Any request about it may find that the server has freed it. */
  async about(ask) {
    const { id } = this;
    try {
      return await ask({ episode_id: id, have: this.have });
    } catch (error) {
      if (error.status === 404 && id === this.id) {
        this.isGone = true;
        tab.set("episode", null);
        this.onChange();
      }
      throw error;
    }
  },

  async catchUp(in_use = true) {
    const { id, have } = this;
    const news = await this.about((named) => ask("viewer/frames", { ...named, in_use }));
    await pointer.released();
    if (id === this.id && have === this.have) this.accept(news);
  },

  /** Says whether the call was made. After a lost reply it asks, and throws if it cannot find out.
   * `onMade` is run when the call's frame comes, even if that is only later. */
  async step(action, onMade) {
    const { id } = this;
    const mark = Math.random().toString(36).slice(2);
    const sent = { mark, onMade, wasMade: false, stopWaiting: new AbortController() };
    this.unconfirmed.add((this.sending = sent));
    try {
      const news = await this.about((named) => ask("viewer/step", { ...named, action, mark }, sent.stopWaiting.signal));
      await pointer.released();
      if (id === this.id) this.accept(news);
    } catch (error) {
      if (error.status < 500) throw error;
      if (!sent.wasMade) await this.catchUp();
    } finally {
      this.sending = null;
    }
    return sent.wasMade;
  },

  /** Replies may overlap, or come out of turn. */
  accept(news) {
    const length = news.first + news.frames.length;
    if (length <= this.have) return;
    const made = [...this.unconfirmed].find(({ mark }) => news.marks.includes(mark));
    if (news.first === 0) view.open(news);
    else view.append(news.frames.slice(this.have - news.first), Boolean(made?.onMade));
    if (news.first > 0 && news.explanation) drawExplanation(news.explanation);
    this.have = length;
    this.unconfirmed.clear(); // Each was sent for an earlier count, so the server would now refuse it.
    this.onChange(news);
    if (made) made.wasMade = true;
    made?.onMade?.();
    this.sending?.stopWaiting.abort();
  },

  async download() {
    const { have } = this;
    const reply = await this.about(({ episode_id }) => request(`trace?${new URLSearchParams({ episode_id })}`));
    const href = URL.createObjectURL(await reply.blob());
    html("a", { href, download: `${byId("title").textContent}.jsonl` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    tab.set("saved", have);
  },
};
