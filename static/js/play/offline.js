// Keeps a copy of this page, which holds no patient data, for worker.js to serve while offline.

const CACHE = "towerpath-play";
const SCOPE = "/play/";
let kept;

async function keep() {
  const files = performance
    .getEntriesByType("resource")
    .map(({ name }) => new URL(name).pathname)
    .filter((path) => path.startsWith("/static/"));
  // For a clinician this address redirects to a patient's record, which must never be kept.
  const page = new Request(location.pathname, { redirect: "error" });
  // The browser has just loaded these, so the server need not be asked for them again.
  const loaded = [...new Set(files)].map((path) => new Request(path, { cache: "force-cache" }));
  await (await caches.open(CACHE)).addAll([page, ...loaded]);
  await navigator.serviceWorker.register(`${SCOPE}worker.js`);
}

/** Browsers allow this only on HTTPS and localhost. Without it, a reload needs the network. */
export function keepPage() {
  if ("serviceWorker" in navigator) kept = keep().catch(() => {});
}

export async function forgetPage() {
  if (!kept) return;
  await kept;
  try {
    await caches.delete(CACHE);
    await (await navigator.serviceWorker.getRegistration(SCOPE))?.unregister();
  } catch {
    // A browser whose storage is switched off refuses this, and has kept nothing.
  }
}
