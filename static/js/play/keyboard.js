// Moves by the keys 1, 2 and 3, or by the arrows with Enter or Space.
// Screen readers and switches press the pegs' buttons.

import { DOUBLED_MS } from "./pointer.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

export function listenToKeyboard(table) {
  const { buttons } = table;
  let last = null;

  function press(peg, { timeStamp }) {
    const doubled = peg === last?.peg && timeStamp - last.timeStamp < DOUBLED_MS;
    last = { peg, timeStamp };
    if (doubled) return;
    if (table.held) table.drop(peg, "keyboard");
    else table.lift(peg, "keyboard");
  }

  // The keys are heard wherever the focus is, since a click beside the board takes it away.
  addEventListener("keydown", (event) => {
    if (!table.enabled || event.ctrlKey || event.metaKey || event.altKey) return;
    // Keys go by position, as a French keyboard's top row gives digits only with Shift.
    const peg = Number(event.code.match(/^(?:Digit|Numpad)([123])$/)?.[1]);
    if (event.repeat) {
      event.preventDefault();
    } else if (peg) {
      event.preventDefault();
      press(peg, event);
    } else if (event.key in STEPS) {
      event.preventDefault();
      const index = buttons.indexOf(document.activeElement);
      buttons[index < 0 ? 0 : index + STEPS[event.key]]?.focus();
    } else if (event.key === "Escape") {
      table.drop(table.held?.peg, "keyboard");
    }
  });

  for (const button of buttons) {
    // A click without a count came from no pointer.
    button.addEventListener("click", (event) => event.detail || press(Number(button.value), event));
  }
}
