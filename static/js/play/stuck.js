// The two ways out of a problem that the patient cannot solve: giving up, and the time limit.

const CHECK_EVERY_MS = 250;

export function offerWaysOut({ queue, screens, clock, trials }) {
  const button = document.getElementById("give-up");
  const hasPassed = (wait) => trials.open && clock.read() >= (wait ?? Infinity);

  function check() {
    const { give_up_after_ms, time_limit_ms } = queue.trial ?? {};
    // Its place is kept from the start, so that the board does not move when it appears.
    if (trials.open) button.hidden = (give_up_after_ms ?? null) === null;
    button.classList.toggle("withheld", !hasPassed(give_up_after_ms));
    if (!trials.table.enabled || !hasPassed(time_limit_ms)) return;
    trials.post({ kind: "time_up" });
    // The patient may have left the room, and must not fail one problem after another unseen.
    if (queue.trial) screens.cover("idle");
  }

  button.addEventListener("click", () => trials.table.enabled && trials.post({ kind: "give_up" }));
  screens.addEventListener("change", check);
  setInterval(check, CHECK_EVERY_MS);
}
