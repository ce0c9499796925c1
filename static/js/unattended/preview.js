// Plays a study's preview. The page keeps the events, and the server replays them without storing.

import { page } from "../play/page.js";
import { play } from "../play/player.js";
import { Refusal } from "../play/server.js";

const study = page.assessment;
const sent = [];
// Each preview starts afresh, whatever an earlier one has left in this browser.
page.assessment = `preview-${Date.now()}`;

async function view() {
  const response = await fetch(`/api/v1/studies/${study}/preview`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(sent),
  });
  if (!response.ok) throw new Refusal(response.status);
  const answer = await response.json();
  if (answer.failed_check) page.nextUrl = document.querySelector("[data-failed]").dataset.failed;
  return answer.view;
}

function send(event) {
  sent[event.seq - 1] = event;
  return view();
}

play({ view, send });
