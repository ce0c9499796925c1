// Blanks this tab once its account is no longer open in the browser: handed to a patient, signed
// out, timed out or revoked. It does the same once the account's role has changed, or a patient on
// the page has been erased. The server refuses new requests; this hides what is already shown.

const ASK_EVERY_MS = 30_000;
const SUBMIT_PATIENCE_MS = 30_000;
const RECORD = /^\/(?:patients|assessments)\/([0-9a-f]{32})\b/;
const MOST_RECORDS = 200;
let usedAt = 0;
let submittedAt = 0;
let askedAt = Date.now();
let blanked = false;

function blank() {
  if (blanked) return;
  blanked = true;
  document.title = "Towerpath";
  document.body.replaceChildren();
  // The tab that is handing over is on its way to the test, and must not be called back.
  const patience = Math.max(0, submittedAt + SUBMIT_PATIENCE_MS - Date.now());
  setTimeout(() => location.replace(location.pathname), patience);
}

// A cookie can be read at once, before a tab that comes to the front is painted.
function checkCookie() {
  if (/towerpath_closed=/.test(document.cookie)) blank();
}

// The patients and assessments that the page links to are those that it shows.
function recordsShown() {
  const ids = [...document.querySelectorAll("main a")].map(({ pathname }) => RECORD.exec(pathname)?.[1]);
  return [...new Set(ids.filter(Boolean))].slice(0, MOST_RECORDS).join(" ");
}

async function askServer() {
  const used = usedAt > askedAt;
  askedAt = Date.now();
  const { role } = document.body.dataset;
  const query = new URLSearchParams({ used, page: location.pathname, role, records: recordsShown() });
  // Losing the network is no reason to take away what the clinician is reading.
  const answer = await fetch(`/session?${query}`, { redirect: "manual" }).catch(() => null);
  if (answer?.type === "opaqueredirect" || answer?.status === 410) blank();
}

function onReturn() {
  checkCookie();
  if (!blanked && Date.now() - askedAt > ASK_EVERY_MS) askServer();
}

// Reading or typing for a long time sends no request, but is not idleness.
for (const type of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(type, () => (usedAt = Date.now()), { passive: true, capture: true });
}
addEventListener("submit", () => (submittedAt = Date.now()));
// The back button may bring a page out of memory without asking the server, so leave nothing there.
addEventListener("pagehide", (event) => event.persisted && document.body.replaceChildren());
addEventListener("pageshow", (event) => event.persisted && location.replace(location.href));
document.addEventListener("visibilitychange", onReturn);
globalThis.cookieStore?.addEventListener("change", checkCookie);
setInterval(onReturn, 500);
