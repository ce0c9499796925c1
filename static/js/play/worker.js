// Lets the patient's page reload while the server is out of reach. The network comes first.
// This worker stores nothing itself, and leaves the API alone.

const PATIENCE_MS = 2000;
/** Once one request has gone unanswered, the page's other files do not wait their turn. */
let unanswered = false;

async function networkThenCopy(request) {
  const copy = () => caches.match(request, { ignoreVary: true });
  if (request.mode === "navigate") unanswered = false;
  if (unanswered) return (await copy()) ?? fetch(request);
  const abort = new AbortController();
  const fresh = fetch(request, { signal: abort.signal });
  const late = new Promise((done) => setTimeout(done, PATIENCE_MS));
  const response = await Promise.race([fresh.catch(() => {}), late]);
  if (response && response.status < 500) return response;
  unanswered = true;
  const kept = await copy();
  // A browser has only a few connections to a server, and the moves need one of them.
  if (kept) abort.abort();
  return kept ?? fresh;
}

addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  if (/^\/(play|static)\//.test(pathname)) event.respondWith(networkThenCopy(event.request));
});
