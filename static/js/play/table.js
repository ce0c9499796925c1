// The goal, the board and the ball in the patient's hand. Input modules call lift() and drop().

import { above, moveBall, showBoard } from "../board.js";
import { after, stackOn, violation } from "./rules.js";
import { announce, describeBoard, describePeg, say, sayOfMove } from "./words.js";

const area = document.getElementById("board");
const svg = area.querySelector("svg");
const goal = document.querySelector("#goal svg");
const buttons = [...area.querySelectorAll("button")];

export class Table {
  area = area;
  buttons = buttons;
  enabled = false;
  /** The lifted ball: its peg, its colour and when it was lifted. */
  held = null;
  #clock;
  #speech;
  #onMove;

  constructor(clock, speech, onMove) {
    this.#speech = speech;
    this.#clock = clock;
    this.#onMove = onMove;
  }

  get board() {
    return svg.dataset.board;
  }

  setUp(trial) {
    showBoard(goal, trial.goal, { animate: false });
    goal.setAttribute("aria-label", describeBoard(trial.goal));
    const count = trial.phase !== "copying" && trial.target_moves;
    const fewest = count && say(count === 1 ? "target_one" : "target", { count });
    const phase = ["practice", "copying"].includes(trial.phase) && say(trial.phase);
    document.getElementById("task").textContent = [phase, fewest].filter(Boolean).join(" · ");
    this.show(trial.board, { animate: false });
  }

  /** Shows a board, and lets go of a lifted ball without making that a move. */
  show(board, options) {
    this.held = null;
    this.mark();
    showBoard(svg, board, options);
    for (const button of buttons) {
      button.setAttribute("aria-label", describePeg(board, button.value));
    }
  }

  tell(text) {
    document.getElementById("message").textContent = text;
    if (text) this.#speech.say(text);
  }

  mark(...pegs) {
    buttons.forEach((button, index) => button.classList.toggle("marked", pegs.includes(index + 1)));
  }

  lift(peg, input) {
    if (!this.enabled) return;
    const colour = stackOn(this.board, peg).at(-1);
    if (!colour) return this.#move(peg, peg, input);
    this.held = { peg, colour, lift_ms: this.#clock.read() };
    // SVG paints in document order, and the lifted ball must pass in front.
    svg.append(svg.querySelector(`[data-ball="${colour}"]`));
    this.hover();
    announce(sayOfMove("lifted", colour, peg));
  }

  hover() {
    if (!this.held) return;
    this.mark(this.held.peg);
    moveBall(svg, this.held.colour, [above(svg, this.held.peg)]);
  }

  /** Keep the lifted ball under a pointer, which is over `peg` if that is given. */
  carry({ clientX, clientY }, peg) {
    if (!this.held) return;
    // This avoids getScreenCTM(), which Safari gets wrong on a zoomed page.
    const [box, view] = [area.getBoundingClientRect(), svg.viewBox.baseVal];
    const scale = view.width / box.width;
    const point = { x: (clientX - box.left) * scale, y: view.y + (clientY - box.top) * scale };
    this.mark(peg);
    moveBall(svg, this.held.colour, [point], false);
  }

  drop(peg, input) {
    if (this.enabled && this.held) this.#move(this.held.peg, peg, input);
  }

  #move(from_peg, to_peg, input) {
    const { colour, lift_ms } = this.held ?? {};
    const time_ms = this.#clock.read();
    const broken = violation(this.board, from_peg, to_peg);
    this.show(after(this.board, from_peg, to_peg));
    announce(broken ? say(broken) : sayOfMove("placed", colour, to_peg));
    this.#onMove({ kind: "move", from_peg, to_peg, lift_ms, time_ms, input }, broken);
  }
}
