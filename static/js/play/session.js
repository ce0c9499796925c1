// The course of an assessment: instructions, trial, feedback, and so on to the end.

import { sleep } from "./clock.js";
import { pagesFor } from "./instructions.js";
import { showSolution } from "./training.js";

// The pace is fixed, so that it depends on neither the device nor the patient.
const LAST_BOARD_MS = 700;
const FEEDBACK_MS = 2000;
/** The reason for repeating a practice problem takes longer to read. */
const REASON_MS = 2000;
/** An empty screen comes before each new one, so that a doubled tap does no harm. */
const BLANK_MS = 500;

/** Resolves once the server has everything and the assessment is over. */
export async function runSession(parts) {
  const { queue, memory, screens, speech, trials } = parts;
  const changes = new EventTarget();
  const changed = () => changes.dispatchEvent(new Event("change"));
  queue.addEventListener("change", changed);
  screens.addEventListener("change", changed);

  async function until(condition) {
    while (!condition()) {
      await new Promise((done) => changes.addEventListener("change", done, { once: true }));
    }
  }

  async function showFor(milliseconds, ...screen) {
    screens.show(...screen);
    await Promise.all([sleep(milliseconds), speech.finished()]);
  }

  async function waitForServer() {
    const ready = () => (queue.trial ? !queue.trial.over : queue.empty);
    if (!ready()) screens.show("waiting");
    await until(ready);
  }

  const wasExplained = (page) => memory.state.explained.includes(String(page));

  async function instruct(page) {
    document.getElementById("continue").onclick = () => {
      memory.save({ explained: [...memory.state.explained, String(page)] });
      changed();
    };
    screens.show("instructions", ...page);
    await until(() => wasExplained(page) || !queue.trial);
  }

  async function play(trial) {
    trials.begin(trial);
    await until(() => !trials.open);
    await showFor(LAST_BOARD_MS, "settling");
    await waitForServer();
    const { feedback, trial: next, status } = queue.view;
    if (status === "stopped" || next?.number === trial.number) return;
    await until(() => screens.current !== "idle" || !queue.trial);
    if (trial.phase === "training" && ["solved", "unsolved"].includes(feedback)) {
      screens.show("settling");
      await showSolution(parts, trial, trial.start);
    }
    if (!next) return;
    const repeated = next.attempt > 1;
    await showFor(FEEDBACK_MS, "feedback", repeated ? whyAgain(trial, feedback) : feedback);
    if (repeated && trial.phase === "practice") await sleep(REASON_MS);
  }

  /** Names the variant of the feedback that says why this trial's problem comes again. */
  function whyAgain({ number, phase }, feedback) {
    const { broken } = memory.state;
    if (phase === "training") return feedback === "minimal" ? "unaided" : "again";
    if (phase !== "practice") return feedback === "solved" ? "longer" : "again";
    if (feedback === "unsolved") return "unreached";
    if (broken?.number === number) return broken.rule;
    return feedback === "solved" ? "longer" : "again";
  }

  // Someone who is already part-way through a trial goes straight back to it.
  const unread = (trial) => !trial.moves && pagesFor(trial).find((page) => !wasExplained(page));

  for (;;) {
    await showFor(BLANK_MS, "blank");
    await waitForServer();
    await until(() => !screens.covered || !queue.trial);
    const { trial } = queue;
    if (!trial) return;
    await (unread(trial) ? instruct(unread(trial)) : play(trial));
  }
}
