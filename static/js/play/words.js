// Sentences that the script puts together. templates/play/words.html supplies them translated.

import { page } from "./page.js";
import { stackOn } from "./rules.js";

export const say = (key, values = {}) =>
  page.words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const sayOfMove = (key, colour, peg) =>
  say(key, { ball: say(colour), peg: say(`peg${peg}`) });

export function describePeg(board, peg) {
  const balls = [...stackOn(board, peg)].reverse().map((colour) => say(colour));
  return say(balls.length ? "holds" : "empty", { peg: say(`peg${peg}`), balls: balls.join(", ") });
}

export const describeBoard = (board) =>
  page.capacities.map((_, index) => describePeg(board, index + 1)).join(" ");

/** Speaks to screen readers alone. A new node is read out even when its text is the same. */
export function announce(text) {
  const line = Object.assign(document.createElement("p"), { textContent: text });
  document.getElementById("announcements").replaceChildren(line);
}
