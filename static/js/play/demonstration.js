// The moving picture in the first instructions, in which a hand solves a small problem by tapping.

import { above, moveBall, showBoard } from "../board.js";
import { sleep } from "./clock.js";
import { after, stackOn } from "./rules.js";

const STEP_MS = 800;
/** The picture then comes to rest, and plays again when it or the loudspeaker is pressed. */
const ROUNDS = 3;
const HAND_Y = 105;
const PRESS = [{ scale: 1 }, { scale: 0.8 }, { scale: 1 }];

const svg = document.getElementById("demonstration");
const hand = svg.querySelector(".hand");
const start = svg.dataset.board;

/** Draws one step after another, and yields after each. */
function* round() {
  function* tap(peg) {
    hand.style.transform = `translate(${above(svg, peg).x}px, ${HAND_Y}px)`;
    yield;
    hand.firstElementChild.animate(PRESS, STEP_MS / 2);
  }

  svg.classList.remove("solved");
  showBoard(svg, start, { animate: false });
  for (const [from, to] of JSON.parse(svg.dataset.moves)) {
    const { board } = svg.dataset;
    yield* tap(from);
    moveBall(svg, stackOn(board, from).at(-1), [above(svg, from)]);
    yield;
    yield* tap(to);
    showBoard(svg, after(board, from, to));
    yield;
  }
  svg.classList.add("solved");
  yield;
  yield;
}

export function animateDemonstration({ screens }) {
  let latest = 0;

  async function play() {
    const run = ++latest;
    if (svg.closest("[hidden]")) return;
    for (let count = 0; count < ROUNDS; count++) {
      for (const _ of round()) {
        await sleep(STEP_MS);
        if (run !== latest) return;
      }
    }
  }

  screens.addEventListener("change", play);
  for (const control of [svg, document.getElementById("speak")]) {
    control.addEventListener("click", play);
  }
}
