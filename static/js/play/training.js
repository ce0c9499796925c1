// The help that an exercise run offers: the next move, or the whole of a best solution.

import { sleep } from "./clock.js";
import { after, stackOn } from "./rules.js";
import { say, sayOfMove } from "./words.js";

const STEP_MS = 1100;

const nextMove = (trial, board) => trial.best_moves[board][0];
/** The words name the ball's symbol, so that its colour is never needed. */
const inWords = (key, board, [from, to]) =>
  sayOfMove(key, `${stackOn(board, from).at(-1)}_marked`, to);

/** Plays a best solution from `board` to the goal, for as long as `wanted()` holds. */
export async function showSolution({ trials: { table }, speech }, trial, board, wanted = () => true) {
  table.show(board, { animate: false });
  table.tell(say("watch"));
  await Promise.all([sleep(STEP_MS * 1.5), speech.finished()]);
  while (board !== trial.goal && wanted()) {
    const move = nextMove(trial, board);
    table.tell(inWords("placed", board, move));
    board = after(board, ...move);
    table.show(board);
    await Promise.all([sleep(STEP_MS), speech.finished()]);
  }
}

export function offerHelp(parts) {
  const { queue, trials } = parts;
  const { table } = trials;

  function onHelp(id, shown, help) {
    document.getElementById(id).addEventListener("click", () => {
      if (!table.enabled) return;
      trials.post({ kind: "hint", shown });
      help(queue.trial);
    });
  }

  onHelp("hint", "move", (trial) => {
    const move = nextMove(trial, trial.board);
    table.show(trial.board);
    table.mark(...move);
    table.tell(inWords("hint", trial.board, move));
  });

  onHelp("solution", "solution", (trial) =>
    trials.freezeDuring(async () => {
      await showSolution(parts, trial, trial.board, () => trials.open);
      table.show(trial.board, { animate: false });
      table.tell(say("your_turn"));
    }),
  );
}
