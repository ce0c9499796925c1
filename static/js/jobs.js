// Shows how far the server has come with a long request that this page has made.

const ASK_EVERY_MS = 800;
// A request becomes a job only once its file has arrived, so a few empty answers mean nothing.
const EMPTY_ANSWERS = 12;

const panel = Object.assign(document.createElement("div"), { className: "running-jobs", hidden: true });
panel.role = "status";
let patience = 0;
let timer;

function line({ step, done, total }) {
  const bar = document.createElement("progress");
  if (total) Object.assign(bar, { max: total, value: done });
  const count = [done, total].filter((n) => n !== null).map((n) => n.toLocaleString("en"));
  const label = document.createElement("label");
  label.append(done ? `${step}: ${count.join(" of ")}` : `${step}…`, bar);
  return label;
}

async function ask() {
  const answer = await fetch("/api/v1/jobs").catch(() => null);
  const jobs = answer?.ok ? (await answer.json()).items : [];
  if (!panel.isConnected && jobs.length) document.querySelector("main")?.append(panel);
  panel.replaceChildren(...jobs.map(line));
  panel.hidden = !jobs.length;
  patience = jobs.length ? 2 : patience - 1;
  timer = patience > 0 && setTimeout(ask, ASK_EVERY_MS);
}

function follow() {
  patience = EMPTY_ANSWERS;
  timer ||= setTimeout(ask, ASK_EVERY_MS);
}

addEventListener("submit", follow);
addEventListener("input", ({ target }) => target.form?.querySelector("[type=file]") && follow());
addEventListener("click", ({ target }) => /\.\w+$/.test(target.closest("a")?.pathname ?? "") && follow());
