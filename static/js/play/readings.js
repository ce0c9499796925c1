// Tells the server how long a patient who is not moving has been looking at the trial.
// That time is kept if the examiner ends the trial, and another device goes on from it.

const CHECK_EVERY_MS = 500;
/** While the patient is moving, the moves themselves carry the time. */
const STILL_MS = 2000;
const REPORT_EVERY_MS = 5000;

/** With no examiner, nobody else can end the trial, so only a clock that stops is reported. */
export function reportClock({ server, queue, screens, clock, trials }, attended) {
  let last = null;
  let wasInView = false;

  function report(running) {
    last = { trial: trials.number, time_ms: clock.read(), lift_ms: trials.liftMs, running };
    server.reportClock?.(last);
  }

  function isDue() {
    const goesOn = last?.running && last.trial === trials.number;
    if (goesOn && clock.read() - last.time_ms < REPORT_EVERY_MS) return false;
    return goesOn || clock.read() - (queue.trial?.time_ms ?? 0) >= STILL_MS;
  }

  screens.addEventListener("change", () => {
    if (wasInView && trials.open) report(false);
    wasInView = screens.current === "board";
  });
  if (attended) setInterval(() => clock.running && isDue() && report(true), CHECK_EVERY_MS);
}
