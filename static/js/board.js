// Moves the balls of a picture drawn by app/reports/figures/boards.py. Pegs are numbered from 1.

const GLIDE_MS = 260;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const movedTo = new WeakMap();

const ballOf = (svg, colour) => svg.querySelector(`[data-ball="${colour}"]`);
const pegOf = (svg, peg) => svg.querySelector(`[data-peg="${peg}"]`);
const translation = ({ x, y }) => `translate(${x}px, ${y}px)`;

function place(svg, peg, level) {
  const base = svg.querySelector("[data-pitch]");
  const y = base.y.baseVal.value - (level + 0.5) * base.dataset.pitch;
  return { x: Number(pegOf(svg, peg).dataset.x), y };
}

/** Gives where a ball hovers when it is lifted off a peg. */
export function above(svg, peg) {
  const { x, y } = place(svg, peg, 0);
  return { x, y: pegOf(svg, peg).y.baseVal.value - (y - place(svg, peg, 1).y) * 0.6 };
}

/** Gives where a ball is, or is on its way to. */
function position(ball) {
  const { e, f } = ball.transform.baseVal.getItem(0).matrix;
  return movedTo.get(ball) ?? { x: e, y: f };
}

/** Put one ball at the last of `points`, gliding through the others if `animate` is set. */
export function moveBall(svg, colour, points, animate = true) {
  const ball = ballOf(svg, colour);
  const from = position(ball);
  const to = points.at(-1);
  if (animate && translation(from) === translation(to)) return;
  ball.getAnimations().forEach((animation) => animation.cancel());
  ball.style.transform = translation(to);
  movedTo.set(ball, to);
  if (!animate || reducedMotion.matches) return;
  const frames = [from, ...points].map((point) => ({ transform: translation(point) }));
  ball.animate(frames, { duration: (GLIDE_MS * (points.length + 1)) / 4, easing: "ease-out" });
}

/** Show `board`, such as "RG/B/". A ball that changes peg goes up, across and down. */
export function showBoard(svg, board, { animate = true } = {}) {
  const before = svg.dataset.board.split("/");
  board.split("/").forEach((stack, index) => {
    [...stack].forEach((colour, level) => {
      const target = place(svg, index + 1, level);
      const from = position(ballOf(svg, colour));
      const source = before.findIndex((balls) => balls.includes(colour)) + 1;
      const y = Math.min(from.y, above(svg, Math.min(source, index + 1)).y);
      const arc = Math.abs(from.x - target.x) < 1 ? [] : [{ x: from.x, y }, { x: target.x, y }];
      moveBall(svg, colour, [...arc, target], animate);
    });
  });
  svg.dataset.board = board;
}
