// Records when the patient was away from the page, and keeps the trial's time across a reload.

import { gapSince } from "./clock.js";

/** A crash can lose this much of a trial's time. */
const SAVE_EVERY_MS = 1000;

export function recordGaps({ queue, memory, screens, clock, trials }) {
  let leftAt = null;

  /** A trial that the patient has not yet seen cannot be interrupted. */
  function post(cause, since) {
    const { trial } = queue;
    if (!trial || trial.over || !(trials.seenHere(trial) || trial.time_ms > 0)) return;
    const gap = { kind: "gap", cause, duration_ms: gapSince(since) };
    queue.add({ ...gap, trial: trial.number, time_ms: trials.timeOf(trial) });
  }

  // The board is covered meanwhile, so that no one plans while the clock stands still.
  function leave() {
    if (leftAt !== null || !queue.trial) return;
    leftAt = Date.now();
    screens.cover("away");
    if (memory.state.seen) memory.save({ seen: { ...memory.state.seen, at: leftAt } });
  }

  function comeBack({ type } = {}) {
    if (type === "click") screens.cover("idle", false);
    if (leftAt === null || document.hidden) return;
    if (!queue.view.paused) post("focus", leftAt);
    leftAt = null;
    screens.cover("away", false);
  }

  // If the trial was begun on another device, the length of the gap is unknown here.
  post("reload", trials.seenHere(queue.trial)?.at ?? Date.now());

  addEventListener("blur", leave);
  addEventListener("pagehide", leave);
  addEventListener("focus", comeBack);
  addEventListener("click", comeBack);
  document.addEventListener("visibilitychange", () => (document.hidden ? leave() : comeBack()));
  setInterval(() => clock.running && trials.saveTime(), SAVE_EVERY_MS);
}
