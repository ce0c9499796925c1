// What survives a reload: boards, pegs and times, and nothing about the patient.
// One tab at a time owns it. Storage events settle which, since Web Locks need HTTPS.

const PREFIX = "towerpath-play:";
const OWNER = `${PREFIX}owner`;

/** With storage full or switched off the player still works, but forgets its queue on a reload. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const read = (key) => withStorage((storage) => JSON.parse(storage.getItem(key)));
const write = (key, value) => withStorage((storage) => storage.setItem(key, JSON.stringify(value)));
const remove = (key) => withStorage((storage) => storage.removeItem(key));

export class Memory {
  #key;
  #tab = String(Math.random());
  #open = true;

  /** Takes over from any other tab. `onDisplaced` is called when another does so in turn. */
  constructor(assessment, onDisplaced) {
    this.#key = PREFIX + assessment;
    this.#forgetOthers();
    write(OWNER, this.#tab);
    this.state = read(this.#key) ?? { view: null, queue: [], explained: [], reminded: [] };
    addEventListener("storage", () => {
      if (!this.#open || (read(OWNER) ?? this.#tab) === this.#tab) return;
      this.close();
      onDisplaced();
    });
  }

  save(changes = {}) {
    Object.assign(this.state, changes);
    if (this.#open) write(this.#key, this.state);
  }

  /** This tab writes no more. */
  close() {
    this.#open = false;
  }

  clear() {
    if (!this.#open) return;
    this.close();
    remove(this.#key);
    remove(OWNER);
  }

  /** Forgets assessments abandoned on this device, unless they hold moves yet to be sent. */
  #forgetOthers() {
    for (const key of withStorage(Object.keys) ?? []) {
      const other = key.startsWith(PREFIX) && key !== this.#key;
      if (other && !read(key)?.queue?.length) remove(key);
    }
  }
}
