// Keeps a tablet from locking itself while a patient is thinking.

/** WebKit grants the lock only once the page has been touched, which after a reload it has not. */
const awaitsTouch = () =>
  navigator.vendor.startsWith("Apple") && navigator.userActivation?.hasBeenActive === false;

export function keepAwake(screens) {
  let lock = null;
  let asking = false;

  async function update() {
    const needed = screens.current === "board";
    if (!needed) lock?.release();
    if (!needed || asking || (lock && !lock.released) || !navigator.wakeLock) return;
    asking = true;
    // The device may also refuse for good, as when its battery is low.
    lock = await navigator.wakeLock.request("screen").catch(() => null);
    asking = false;
    if (!lock && awaitsTouch()) screens.cover("idle");
  }

  // Browsers drop the lock of a hidden page, so it is asked for again with each board and touch.
  screens.addEventListener("change", update);
  for (const type of ["pointerup", "keydown"]) addEventListener(type, update);
}
