// Requests about one assessment, repeated until the server gives a real answer.

const TIMEOUT_MS = 8000;
const POLL_TIMEOUT_MS = 40000;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;

const isPassing = (status) => status >= 500 || status === 408 || status === 429;

/** An answer that asking again would not change. */
export class Refusal extends Error {
  constructor(status) {
    super(`The server answered ${status}`);
    this.status = status;
  }
}

const JSON_BODY = { "Content-Type": "application/json" };

async function attempt(url, body, timeout) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), timeout);
  const post = { method: "POST", headers: JSON_BODY, body };
  try {
    const response = await fetch(url, { signal: abort.signal, ...(body && post) });
    if (response.ok) return { view: await response.json() };
    if (!isPassing(response.status)) return { refusal: new Refusal(response.status) };
    return { wait: Number(response.headers.get("Retry-After")) * 1000 };
  } catch {
    // No network, no answer in time, or a Wi-Fi portal's page in place of the answer.
    return {};
  } finally {
    clearTimeout(timer);
  }
}

function backOff(milliseconds) {
  return new Promise((done) => {
    const wake = () => done(removeEventListener("online", wake));
    addEventListener("online", wake);
    setTimeout(wake, milliseconds);
  });
}

async function request(url, { body, timeout = TIMEOUT_MS, onFailure } = {}) {
  for (let delay = FIRST_RETRY_MS; ; delay = Math.min(delay * 2, LAST_RETRY_MS)) {
    const { view, refusal, wait } = await attempt(url, body, timeout);
    if (view) return view;
    if (refusal) throw refusal;
    onFailure?.();
    // The random part keeps a ward's devices from returning all at once.
    await backOff(wait || delay * (0.5 + Math.random()));
  }
}

/** Each call but `reportClock` resolves to the assessment's view, or throws a Refusal. */
export function serverFor(assessment) {
  const url = `/api/v1/assessments/${assessment}`;
  return {
    view: (onFailure) => request(url, { onFailure }),
    examinerAction: (version) =>
      request(`${url}?after=${version}&examiner=true`, { timeout: POLL_TIMEOUT_MS }),
    send: (event, onFailure) =>
      request(`${url}/${event.kind === "move" ? "moves" : "events"}`, {
        body: JSON.stringify(event),
        onFailure,
      }),
    // A reading is tried once, since the next replaces it. It may outlive the page.
    reportClock(reading) {
      const put = { method: "PUT", headers: JSON_BODY, body: JSON.stringify(reading) };
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      fetch(`${url}/clock`, { ...put, signal, keepalive: true }).catch(() => {});
    },
  };
}
