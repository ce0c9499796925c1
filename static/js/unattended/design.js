// The study's form shows only the fields of the languages that are ticked.

const form = document.getElementById("design");

function showLanguages() {
  for (const part of form.querySelectorAll("[data-language]")) {
    part.hidden = !form.elements[`languages.${part.dataset.language}`].checked;
  }
}

form.addEventListener("change", showLanguages);
showLanguages();
