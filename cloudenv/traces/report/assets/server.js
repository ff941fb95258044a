// This tab's episode on the server. The page counts its frames, and the server sends those that it lacks.

const POLL_MILLISECONDS = 3000;

/** Without any password in the page's own address, which fetch refuses. */
const address = (path) => new URL(path, location.origin + location.pathname);

/** An error has a `status` if the server answered. */
async function request(path, body, signal) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal };
  const reply = await fetch(address(path), body && post).catch(() => {
    throw new Error("The server cannot be reached.");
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
  sending: null, // aborts the step whose reply is awaited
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
      if (error.status !== 503 || !this.id) throw error;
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
    const news = await this.about((named) => ask("viewer/frames", { ...named, in_use }, AbortSignal.timeout(60_000)));
    await pointer.released();
    if (id === this.id && have === this.have && this.accept(news)) this.sending?.abort();
  },

  /** Says whether the call was made. After a lost reply it asks, and throws if it cannot find out. */
  async step(action, follow) {
    const { have } = this;
    this.sending = new AbortController();
    try {
      const news = await this.about((named) => ask("viewer/step", { ...named, action }, this.sending.signal));
      await pointer.released();
      this.accept(news, follow);
      return !news.refused;
    } catch (error) {
      if (error.status < 500) throw error;
      if (have === this.have) await this.catchUp();
      return this.have > have;
    } finally {
      this.sending = null;
    }
  },

  /** Replies may overlap, or come out of turn. Says whether this one had anything new. */
  accept(news, follow) {
    const length = news.first + news.frames.length;
    if (length <= this.have) return false;
    if (news.first === 0) view.open(news);
    else view.append(news.frames.slice(this.have - news.first), follow);
    if (news.first > 0 && news.explanation) drawExplanation(news.explanation);
    this.have = length;
    this.onChange(news);
    return true;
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
