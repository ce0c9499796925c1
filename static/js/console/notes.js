// The examiner's notes. What has been typed is sent before the examiner leaves the console.

const form = document.getElementById("note");
const { text } = form.elements;

/** `deliver` sends an action and resolves to whether the server took it. */
export function keepNotes(deliver) {
  let sending = null;

  async function sendTyped() {
    const typed = text.value;
    if (!typed.trim()) return true;
    const taken = await deliver({ kind: "note", text: typed.trim() });
    // The examiner may have typed on while it was being sent.
    if (taken) text.value = text.value.replace(typed, "");
    return taken;
  }

  const send = () => (sending ??= sendTyped().finally(() => (sending = null)));

  async function sendThenLeave(event, leave) {
    if (!text.value.trim()) return;
    event.preventDefault();
    if (await send()) leave();
    else document.querySelector("dialog[open]")?.close();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send();
  });
  for (const other of document.querySelectorAll("form:not(#note)")) {
    other.addEventListener("submit", (event) => sendThenLeave(event, () => other.requestSubmit()));
  }
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']");
    if (link) sendThenLeave(event, () => link.click());
  });
  addEventListener("pagehide", send);
}
