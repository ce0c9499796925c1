// The estimate, the map and the lists. They follow the board, which never waits for them.

import { shadeMap } from "../report/map.js";
import { findings } from "./server.js";

const RETRY_MS = 2000;
const map = document.getElementById("map");
const quiet = document.getElementById("quiet");
let lastMove = null;
let asking = false;
let stale = false;

function show({ panels, estimate, tried, quiet_seconds }) {
  const fresh = new DOMParser().parseFromString(panels, "text/html");
  for (const panel of [...fresh.body.children]) {
    const shown = document.getElementById(panel.id);
    if (shown && !shown.isEqualNode(panel)) shown.replaceWith(panel);
  }
  if (map) shadeMap(map, estimate, tried);
  if (quiet_seconds !== null) lastMove = Date.now() - quiet_seconds * 1000;
  showQuiet();
}

function showQuiet() {
  if (lastMove === null) return;
  const seconds = Math.max(0, Math.floor((Date.now() - lastMove) / 1000));
  const span = seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`;
  quiet.textContent = `Last move ${span} ago`;
}

/** Sends one request at a time. Moves that come faster than the answers share the next one. */
export async function refreshFindings() {
  stale = true;
  if (asking) return;
  asking = true;
  while (stale) {
    stale = false;
    try {
      show(await findings());
    } catch {
      stale = true;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  asking = false;
}

setInterval(showQuiet, 1000);
