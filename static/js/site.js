// What every staff page shares: dialogs, the progress of long requests, and a guard against
// sending a form twice.

if (document.querySelector(".site-account")) import("./jobs.js");

const DOUBLE_CLICK_MS = 1500;

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
});

// The guard lapses by itself, because a form that answers with a download stays on screen.
const lastSent = new WeakMap();
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  const since = event.timeStamp - (lastSent.get(event.target) ?? -Infinity);
  if (since < DOUBLE_CLICK_MS) event.preventDefault();
  else lastSent.set(event.target, event.timeStamp);
});
