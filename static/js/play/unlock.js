// The padlock. It leaves the page only if the server is there to answer and has every move.

const PATIENCE_MS = 5000;
const link = document.querySelector(".unlock");
let isBusy = () => false;

function explain(problem) {
  for (const id of ["unsent", "offline"]) document.getElementById(id).hidden = id !== problem;
}

link?.addEventListener("click", async (event) => {
  event.preventDefault();
  if (isBusy()) return explain("unsent");
  const options = { signal: AbortSignal.timeout(PATIENCE_MS), redirect: "manual" };
  const answer = await fetch(link.href, options).catch(() => null);
  if (!answer || answer.status >= 500) return explain("offline");
  if (isBusy()) return explain("unsent");
  explain(null);
  location.assign(link.href);
});

/** Unlocking ends this device's access, so the padlock waits for the queue to be sent. */
export function holdUnlock(queue) {
  if (!link) return;
  isBusy = () => queue.busy;
  queue.addEventListener("change", () => queue.busy || explain(null));
}
