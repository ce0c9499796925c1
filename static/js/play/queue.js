// Sends the device's events once and in order, and keeps the server's latest view.
// Only the first entry has a `seq` and is ever in flight. Resending it unchanged is always safe.

import { gapSince } from "./clock.js";
import { page } from "./page.js";
import { played } from "./rules.js";
import { Refusal } from "./server.js";

const NO_ACCESS = [401, 403, 404];
/** A request that succeeds on a prompt second try has interrupted nothing. */
const SHORTEST_OUTAGE_MS = 1000;
/** If the server takes this long after a reload, the stored view is used unless it is old. */
const PATIENCE_MS = 1500;

/** Tells of "change", "resynchronised", "closed" (no access) and "refused" (cannot be stored). */
export class Queue extends EventTarget {
  #memory;
  #server;
  #sending = false;
  #halted = false;

  constructor(memory, server) {
    super();
    this.#memory = memory;
    this.#server = server;
  }

  get view() {
    return this.#memory.state.view;
  }

  get empty() {
    return this.#entries.length === 0;
  }

  get busy() {
    return !this.empty && !this.#halted;
  }

  get #entries() {
    return this.#memory.state.queue;
  }

  /** The view's trial, with the events that the server has yet to apply. */
  get trial() {
    const { trial, next_seq } = this.view;
    if (!trial) return null;
    const waits = ({ trial: number, seq = next_seq, set_aside }) =>
      number === trial.number && seq >= next_seq && !set_aside;
    return this.#entries.map(({ event }) => event).filter(waits).reduce(played, trial);
  }

  /** Resolves once there is a view to show: the server's, or the stored one while offline. */
  open(followExaminer) {
    return new Promise((ready) => {
      const useStored = () => this.view && ready();
      if (this.view?.version >= page.version) setTimeout(useStored, PATIENCE_MS);
      this.#guard(async () => {
        this.#accept(await this.#server.view(useStored));
        ready();
        this.#flush();
        while (followExaminer && this.view.status === "in_progress" && !this.#halted) {
          this.#accept(await this.#server.examinerAction(this.view.version));
        }
      });
    });
  }

  add(event) {
    if (this.#halted) return;
    const numbered = this.empty ? { ...event, seq: this.view.next_seq } : event;
    this.#entries.push({ event: numbered, board: this.trial?.board });
    this.#changed();
    this.#flush();
  }

  halt() {
    this.#halted = true;
  }

  async #flush() {
    if (this.#sending) return;
    this.#sending = true;
    while (this.busy) await this.#guard(() => this.#sendFirst());
    this.#sending = false;
  }

  async #sendFirst() {
    const { event } = this.#entries[0];
    const began = Date.now();
    const noteOutage = () => this.#memory.save({ outage: this.#memory.state.outage ?? began });
    let view;
    try {
      view = await this.#server.send(event, noteOutage);
    } catch (error) {
      if (error.status !== 409) throw error;
      return this.#resynchronise(await this.#server.view(), error);
    }
    this.#entries.shift();
    this.#recordOutage(event);
    if (!this.empty) this.#entries[0].event.seq = event.seq + 1;
    this.#accept(view);
  }

  /** The gap goes ahead of the waiting moves, as the last of them may end the assessment. */
  #recordOutage({ trial, time_ms, cause }) {
    const { outage } = this.#memory.state;
    this.#memory.state.outage = null;
    const duration_ms = outage ? gapSince(outage) : 0;
    if (duration_ms < SHORTEST_OUTAGE_MS || cause === "network") return;
    const gap = { kind: "gap", cause: "network", duration_ms, trial, time_ms };
    this.#entries.unshift({ event: gap });
  }

  /** Someone else wrote to the log. Moves made on a board that has since changed are set aside. */
  #resynchronise(view, conflict) {
    const first = this.#entries[0].event;
    if (first.seq === view.next_seq) throw conflict;
    const moves = this.#entries.filter(({ event }) => event.kind === "move" && !event.set_aside);
    const stale = moves.length > 0 && moves[0].board !== view.trial?.board;
    if (stale) moves.forEach(({ event }) => (event.set_aside = true));
    first.seq = view.next_seq;
    this.#changed({ view });
    if (stale) this.dispatchEvent(new Event("resynchronised"));
  }

  /** Answers to moves and to the poll may overtake one another. */
  #accept(view) {
    this.#changed(view.version >= (this.view?.version ?? 0) ? { view } : {});
  }

  #changed(changes) {
    this.#memory.save(changes);
    this.dispatchEvent(new Event("change"));
  }

  /** The entries stay stored after a refusal, and are sent if the page is opened again. */
  async #guard(work) {
    try {
      await work();
    } catch (error) {
      const alreadyHalted = this.#halted;
      this.halt();
      if (!(error instanceof Refusal)) throw error;
      if (alreadyHalted) return;
      this.dispatchEvent(new Event(NO_ACCESS.includes(error.status) ? "closed" : "refused"));
    }
  }
}
