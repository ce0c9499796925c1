// The console's requests.

const { id } = document.getElementById("console").dataset;
const API = `/api/v1/assessments/${id}`;
// Polls are short, so that a connection that has died without a word is noticed soon.
const POLL_SECONDS = 4;
const REQUEST_LIMIT_MS = 10_000;

/** The server answered, and said no. */
export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

async function ask(url, options = {}) {
  const answer = await fetch(url, { signal: AbortSignal.timeout(REQUEST_LIMIT_MS), ...options });
  const body = await answer.json();
  if (!answer.ok) throw new Refusal(answer.status, body.detail);
  return body;
}

export const currentView = () => ask(API);
export const nextView = (version) => ask(`${API}?after=${version}&wait=${POLL_SECONDS}`);
export const findings = () => ask(`/assessments/${id}/console/findings`);

export const act = (action) =>
  ask(`${API}/actions`, {
    method: "POST",
    keepalive: true,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(action),
  });
