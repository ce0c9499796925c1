// Makes every button, like the pegs, accept a finger that slides, lingers or comes second.
// A browser sends no click for such a touch, so the click is made here.

/** A finger may be lifted this far outside the button that it pressed. */
const SLACK_PX = 40;
/** The browser's own click for the same touch comes within this time, if it comes. */
const OWN_CLICK_MS = 700;

const pressed = new Map();
let clickedAt = -Infinity;

function isNear(button, { clientX, clientY }) {
  const { left, right, top, bottom } = button.getBoundingClientRect();
  return Math.max(left - clientX, clientX - right, top - clientY, clientY - bottom) <= SLACK_PX;
}

addEventListener("pointerdown", (event) => {
  clickedAt = -Infinity;
  const button = event.button === 0 && event.target.closest(".button, .corner");
  if (button) pressed.set(event.pointerId, button);
});

addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));

addEventListener("pointerup", (event) => {
  const button = pressed.get(event.pointerId);
  pressed.delete(event.pointerId);
  if (!button || !isNear(button, event)) return;
  clickedAt = event.timeStamp;
  button.click();
});

function dropOwnClick(event) {
  if (!event.detail || event.timeStamp - clickedAt > OWN_CLICK_MS) return;
  event.preventDefault();
  event.stopPropagation();
}
addEventListener("click", dropOwnClick, { capture: true });

// A slow tap would open the browser's menu, and a sliding one would drag the link.
for (const type of ["contextmenu", "dragstart"]) {
  addEventListener(type, (event) => pressed.size > 0 && event.preventDefault());
}
