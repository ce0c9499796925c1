// Puts the patient's page together, and runs it to the end of the assessment.

import { keepAwake } from "./awake.js";
import { Clock } from "./clock.js";
import { animateDemonstration } from "./demonstration.js";
import { recordGaps } from "./gaps.js";
import { Memory } from "./memory.js";
import { forgetPage, keepPage } from "./offline.js";
import { page } from "./page.js";
import { Queue } from "./queue.js";
import { reportClock } from "./readings.js";
import { Screens } from "./screens.js";
import { runSession } from "./session.js";
import { Speech } from "./speech.js";
import { offerWaysOut } from "./stuck.js";
import { offerHelp } from "./training.js";
import { Trials } from "./trials.js";
import { holdUnlock } from "./unlock.js";

/** `server` is like the one in server.js. A stand-in needs only `view` and `send`. */
export async function play(server) {
  const screens = new Screens();
  const memory = new Memory(page.assessment, () => {
    queue.halt();
    screens.cover("elsewhere");
  });
  const queue = new Queue(memory, server);
  const attended = !page.nextUrl;

  const showPause = () => screens.cover("paused", Boolean(queue.view.paused && queue.view.trial));
  queue.addEventListener("change", showPause);
  for (const name of ["closed", "refused"]) queue.addEventListener(name, () => screens.cover(name));

  if (location.pathname.startsWith("/play/")) keepPage();
  keepAwake(screens);
  holdUnlock(queue);
  await queue.open(attended);
  showPause();
  const parts = { server, queue, memory, screens, clock: new Clock() };
  parts.speech = new Speech(parts);
  parts.trials = new Trials(parts);
  recordGaps(parts);
  reportClock(parts, attended);
  offerHelp(parts);
  offerWaysOut(parts);
  animateDemonstration(parts);

  // The back button may thaw a page whose queue has since moved on, so such a page starts afresh.
  addEventListener("pagehide", () => {
    memory.close();
    queue.halt();
  });
  addEventListener("pageshow", (event) => event.persisted && location.reload());

  await runSession(parts);
  queue.halt();
  memory.clear();
  await forgetPage();
  if (page.nextUrl) return location.replace(page.nextUrl);
  for (const name of ["away", "idle"]) screens.cover(name, false);
  screens.show("finished");
}
