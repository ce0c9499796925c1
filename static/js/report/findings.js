// Copies page one's findings, observations and limits as plain paragraphs, for a letter.

const button = document.getElementById("copy-findings");
const status = document.getElementById("copy-status");

button?.addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(button.dataset.text);
    status.textContent = "Copied.";
  } catch {
    getSelection().selectAllChildren(document.getElementById("page-one"));
    status.textContent = "The browser refused. The text is selected, for you to copy.";
  }
});
