// Answers and skips on their way to the server. Each is stored in the browser until the server has
// replied, so closing the tab or losing the network loses none.

import { Store } from "./store.js";

export class Outbox {
  #held = null;
  #sending = new Map();

  constructor(client) {
    this.client = client;
    this.unsent = Store.of(client.token, "unsent");
    this.drafts = Store.of(client.token, "draft");
  }

  get size() {
    return this.#sending.size;
  }

  /** Resolves to the server's reply, or to undefined if taken back within `holdMs`. */
  send(id, action, body, holdMs = 0) {
    this.flush();
    this.unsent.set(id, { id, action, body });
    const sending = this.#deliver(id, action, body, holdMs).finally(() => this.#sending.delete(id));
    this.#sending.set(id, sending);
    return sending;
  }

  /** Send what an earlier page left behind. */
  resume() {
    for (const { id, action, body } of this.unsent.values()) {
      if (!this.#sending.has(id)) this.send(id, action, { ...body, next: false });
    }
    return this.settled();
  }

  settled() {
    return Promise.allSettled(this.#sending.values());
  }

  /** Send the answer being held now. */
  flush() {
    this.#held?.(true);
  }

  /** Returns whether there was still time. */
  takeBack() {
    const wasHeld = this.#held !== null;
    this.#held?.(false);
    return wasHeld;
  }

  #hold(holdMs) {
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.flush(), holdMs);
      this.#held = (send) => {
        clearTimeout(timer);
        this.#held = null;
        resolve(send);
      };
    });
  }

  async #deliver(id, action, body, holdMs) {
    if (holdMs && !(await this.#hold(holdMs))) return this.unsent.delete(id);
    try {
      const reply = await this.client.insist(`assignments/${id}/${action}`, body);
      this.unsent.delete(id);
      this.drafts.delete(id);
      return reply;
    } catch (error) {
      // A refused answer stays as a draft to mend. One that was merely not let in stays unsent.
      if (![401, 403].includes(error.status)) this.unsent.delete(id);
      if ([404, 409].includes(error.status)) this.drafts.delete(id);
      throw error;
    }
  }
}
