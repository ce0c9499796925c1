// The examiner's console: mirrors the patient's board and sends the examiner's actions.

import { showBoard } from "../board.js";
import { refreshFindings } from "./findings.js";
import { keepNotes } from "./notes.js";
import { Refusal, act, currentView, nextView } from "./server.js";

const RETRY_MS = 1000;
// The second half of a double click must not skip the next problem, or undo a pause.
const SETTLE_MS = 600;
const GONE = [401, 403, 404];

const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const board = document.querySelector("#board svg");
const goal = document.querySelector("#goal svg");
let view = { version: -1 };

function showState(connected) {
  const running = view.paused ? "paused" : "live";
  const state = connected ? (view.trial ? running : "ended") : "lost";
  byId("console").dataset.state = state;
  byId("controls").disabled = !connected;
  byId("pause").textContent = view.paused ? "Resume" : "Pause";
}

function show(next) {
  // An action's answer and the long poll's may arrive in either order.
  if (next.version > view.version) {
    const animate = next.trial?.number === view.trial?.number;
    view = next;
    if (view.trial) {
      showBoard(board, view.trial.board, { animate });
      showBoard(goal, view.trial.goal, { animate: false });
    }
    refreshFindings();
  }
  showState(true);
}

async function follow() {
  let connected = false;
  while (view.trial !== null) {
    try {
      show(await (connected ? nextView(view.version) : currentView()));
      connected = true;
    } catch (error) {
      if (GONE.includes(error.status)) return location.reload();
      connected = false;
      showState(false);
      await sleep(RETRY_MS);
    }
  }
}

/** Sends an action, and says whether the server took it. */
async function deliver(action) {
  byId("refusal").hidden = true;
  try {
    show(await act(action));
    return true;
  } catch (error) {
    byId("refusal").textContent =
      error instanceof Refusal ? `Not done: ${error.message}` : "The server did not answer. Try again.";
    byId("refusal").hidden = false;
    return false;
  }
}

async function send(button, action) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  await deliver(action);
  await sleep(SETTLE_MS);
  button.ariaDisabled = null;
}

byId("pause").addEventListener("click", ({ target }) => {
  send(target, { kind: view.paused ? "resume" : "pause" });
});
for (const kind of ["skip", "could_not_solve"]) {
  byId(kind).addEventListener("click", ({ currentTarget }) => {
    send(currentTarget, { kind, trial: view.trial.number });
  });
}
keepNotes(deliver);
addEventListener("offline", () => view.trial && showState(false));

follow();
