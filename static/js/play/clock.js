// A trial's time: monotonic, in whole milliseconds, and running only while the board is in view.

export class Clock {
  #elapsed = 0;
  #since = null;

  get running() {
    return this.#since !== null;
  }

  read() {
    return Math.round(this.#elapsed + (this.running ? performance.now() - this.#since : 0));
  }

  start() {
    this.#since ??= performance.now();
  }

  stop() {
    this.set(this.read());
  }

  /** Stops the clock, and sets it to this time. */
  set(milliseconds) {
    this.#elapsed = milliseconds;
    this.#since = null;
  }
}

const LONGEST_GAP_MS = 2 ** 31 - 1;

/** Gaps go by the wall clock, as performance.now() stands still while most devices sleep. */
export const gapSince = (date) => Math.min(Math.max(Date.now() - date, 0), LONGEST_GAP_MS);

export const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

/** A frame's callbacks run just before it is painted, and a task that they queue just after. */
export const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
