// One screen shows at a time: the assessment's current step, unless something covers it.

/** The first of these that is on hides the rest. "idle" waits for a sign that someone is there. */
const COVERS = ["elsewhere", "closed", "refused", "paused", "away", "idle"];

export class Screens extends EventTarget {
  #step = "blank";
  #covers = new Set();

  get current() {
    return COVERS.find((name) => this.#covers.has(name)) ?? this.#step;
  }

  get covered() {
    return this.#covers.size > 0;
  }

  /** `variants` pick among the screen's elements that have a data-variant. */
  show(name, ...variants) {
    for (const element of document.querySelectorAll(`[data-for^="${name}"] [data-variant]`)) {
      element.hidden = !variants.includes(element.dataset.variant);
    }
    this.#step = name;
    this.#draw();
  }

  cover(name, on = true) {
    this.#covers[on ? "add" : "delete"](name);
    this.#draw();
  }

  #draw() {
    const { current } = this;
    if (document.body.dataset.screen === current) return;
    document.body.dataset.screen = current;
    for (const section of document.querySelectorAll("[data-for]")) {
      section.hidden = !section.matches(`[data-for~="${current}"]`);
      // Focus takes keys to the new screen, and makes a screen reader read it.
      if (!section.hidden) section.focus();
    }
    this.dispatchEvent(new Event("change"));
  }
}
