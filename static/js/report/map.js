// Updates a knowledge map drawn by app/reports/figures/maps.py in place.

function percent(probability) {
  const rounded = Math.round(probability * 100);
  return { 0: "<1%", 100: ">99%" }[rounded] ?? `${rounded}%`;
}

/** `estimate` has `mastery` and `knowledge_state`; `tried` lists canonical problems. */
export function shadeMap(root, estimate, tried = []) {
  const known = new Set(estimate.knowledge_state);
  for (const tile of root.querySelectorAll("[data-problem]")) {
    const { problem } = tile.dataset;
    const ground = tile.querySelector("rect");
    ground.setAttribute("fill-opacity", estimate.mastery[problem]);
    ground.classList.toggle("tried", tried.includes(problem));
    tile.querySelector("text").textContent = percent(estimate.mastery[problem]);
    tile.querySelector(".mark").setAttribute("href", known.has(problem) ? "#mark-known" : "#mark-none");
  }
}
