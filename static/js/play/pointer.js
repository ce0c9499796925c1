// Tap-tap and drag, for finger, pen and mouse. It is built for a hand that shakes.

/** A second press this soon, on the same peg or the same spot, is the first one doubled. */
export const DOUBLED_MS = 400;
const SAME_SPOT_PX = 30;
/** A finger that has stayed on one peg this long is steadying the hand. */
const RESTING_MS = 1000;
/** The ball follows a pointer that has moved this far. */
const FOLLOW_PX = 20;
/** A press counts as a drag once it has gone sideways by this share of a peg's width. */
const DRAG_SHARE = 0.4;

export function listenToPointer(table) {
  const { area, buttons } = table;
  let press = null;
  let last = null;

  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

  /** Gives the peg under a pointer. A little beyond the board's edge still counts. */
  function pegAt({ clientX, clientY }) {
    const { left, top, width, height } = area.getBoundingClientRect();
    const [x, y] = [(clientX - left) / width, (clientY - top) / height];
    if (Math.abs(x - 0.5) > 0.6 || Math.abs(y - 0.5) > 0.8) return undefined;
    return Math.min(Math.max(Math.ceil(x * buttons.length), 1), buttons.length);
  }

  function draggedTo(event) {
    const far = Math.abs(event.clientX - press.event.clientX) > buttons[0].offsetWidth * DRAG_SHARE;
    return far ? pegAt(event) : press.peg;
  }

  area.addEventListener("pointerdown", (event) => {
    const peg = Number(event.target.closest("button")?.value);
    if (!peg || event.button !== 0) return;
    // A second finger, or the edge of the hand, interrupts the first only if that is resting.
    if (press && !event.isPrimary) {
      if (press.leftPeg || event.timeStamp - press.event.timeStamp < RESTING_MS) return;
      if (table.held?.peg === press.peg) table.show(table.board);
    }
    const doubled =
      last &&
      event.timeStamp - last.event.timeStamp < DOUBLED_MS &&
      (peg === last.peg || distance(event, last.event) < SAME_SPOT_PX);
    const lifted = table.held?.peg;
    press = { event, peg, putsBack: !doubled && lifted === peg };
    area.setPointerCapture(event.pointerId);
    if (doubled) press.peg = last.peg;
    else if (!lifted) table.lift(peg, "tap");
    else if (lifted !== peg) table.drop(peg, "tap");
  });

  area.addEventListener("pointermove", (event) => {
    if (event.pointerId !== press?.event.pointerId) return;
    press.follows ||= distance(event, press.event) > FOLLOW_PX;
    press.leftPeg ||= ![press.peg, undefined].includes(draggedTo(event));
    if (press.follows) table.carry(event, draggedTo(event));
  });

  area.addEventListener("pointerup", (event) => {
    if (event.pointerId !== press?.event.pointerId) return;
    const peg = draggedTo(event);
    if (peg && (peg !== press.peg || press.leftPeg)) table.drop(peg, "drag");
    else if (peg && press.putsBack) table.drop(peg, "tap");
    else table.hover();
    last = { event, peg };
    press = null;
  });

  area.addEventListener("pointercancel", (event) => {
    if (event.pointerId !== press?.event.pointerId) return;
    table.hover();
    press = null;
  });

  // A slow tap would open the browser's menu.
  area.addEventListener("contextmenu", (event) => event.preventDefault());
}
