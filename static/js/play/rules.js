// The rules, so that a ball moves without waiting for the server, which checks every move again.

import { page } from "./page.js";

export const stackOn = (board, peg) => board.split("/")[peg - 1];

export function violation(board, from, to) {
  if (!stackOn(board, from)) return "empty_peg";
  const full = stackOn(board, to).length === page.capacities[to - 1];
  return from !== to && full ? "full_peg" : null;
}

/** Gives the board after a move, which a put-back or a rule violation leaves as it was. */
export function after(board, from, to) {
  if (from === to || violation(board, from, to)) return board;
  const stacks = board.split("/");
  stacks[to - 1] += stacks[from - 1].at(-1);
  stacks[from - 1] = stacks[from - 1].slice(0, -1);
  return stacks.join("/");
}

/** Gives a view's trial after one more event, with `over` set if the server will end it there. */
export function played(trial, { kind, from_peg, to_peg }) {
  if (["give_up", "time_up"].includes(kind)) return { ...trial, over: true };
  if (kind !== "move" || trial.over) return trial;
  const board = after(trial.board, from_peg, to_peg);
  if (board === trial.board) return trial;
  const moves = trial.moves + 1;
  const isBest = ([from, to]) => from === from_peg && to === to_peg;
  const erred = trial.ends_at_error && !trial.best_moves[trial.board].some(isBest);
  const over = board === trial.goal || erred || moves === trial.move_limit;
  return { ...trial, board, moves, over };
}
