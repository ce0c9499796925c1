// A form with `data-updates="ID"` is posted as it is filled in, and that part of the answer
// replaces the same part of this page. Nothing that is typed enters the browser's history.

const TYPING_PAUSE_MS = 200;
const form = document.querySelector("form[data-updates]");
const region = document.getElementById(form.dataset.updates);
let request;
let timer;

function complain(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice error" });
  notice.role = "alert";
  notice.textContent = text;
  region.replaceChildren(notice);
}

function show(fresh) {
  const { id, name, value, type } = region.contains(document.activeElement) ? document.activeElement : {};
  for (const opened of region.querySelectorAll("details[id][open]")) {
    fresh.querySelector(`#${opened.id}`)?.setAttribute("open", "");
  }
  region.replaceChildren(...fresh.childNodes);
  if (!name) return;
  const alike = [...region.querySelectorAll(`[name="${name}"]`)];
  const same = alike.find((each) => (type === "radio" ? each.value === value : each.id === id));
  (same ?? region).focus();
}

async function update(submitter) {
  clearTimeout(timer);
  request?.abort();
  const { signal } = (request = new AbortController());
  region.ariaBusy = "true";
  try {
    const body = new FormData(form, submitter);
    const answer = await fetch(form.action, { method: "POST", body, signal, headers: { Accept: "text/html" } });
    if (answer.redirected) return location.reload();
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const fresh = page.getElementById(region.id);
    if (fresh) show(fresh);
    else complain(page.querySelector("main p")?.textContent ?? answer.statusText);
  } catch {
    if (signal.aborted) return;
    complain(form.dataset.failure ?? "The server did not answer. Check the connection and try again.");
  }
  region.ariaBusy = null;
}

form.addEventListener("input", ({ target }) => {
  clearTimeout(timer);
  // The answers that were given about one file say nothing about the next.
  if (target.type === "file") region.replaceChildren();
  if (form.checkValidity()) timer = setTimeout(update, target.type === "search" ? TYPING_PAUSE_MS : 0);
});

// Browsers report no input if the same file is chosen again, as it is after a correction.
form.querySelector("[type=file]")?.addEventListener("click", ({ target }) => {
  target.value = "";
  region.replaceChildren();
});

form.addEventListener("submit", async (event) => {
  const { submitter } = event;
  if (submitter?.hasAttribute("data-leaves")) return;
  event.preventDefault();
  await update(submitter);
  if (!submitter?.name) region.querySelector("[data-exact]")?.click();
});
