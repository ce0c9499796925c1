// Reads the screens aloud, for children and poor readers, once the loudspeaker has been pressed.
// Only voices on the device itself are used, so no text goes to another server.

import { sleep } from "./clock.js";

const RATE = 0.9;
const DOUBLED_MS = 400;
/** A voice that never reports its end must not hold the test up. */
const LONGEST_WAIT_MS = 8000;

const synthesis = globalThis.speechSynthesis;
const button = document.getElementById("speak");

function ownVoice() {
  const speaksIt = ({ lang }) => lang.toLowerCase().split(/[-_]/)[0] === document.documentElement.lang;
  const voices = synthesis?.getVoices().filter((voice) => voice.localService && speaksIt(voice));
  return voices?.find((voice) => voice.default) ?? voices?.[0];
}

function sentencesOnScreen() {
  const lines = document.querySelectorAll("[data-for]:not([hidden]) :is(h1, p, .lesson li)");
  const isRead = (line) => line.offsetWidth > 1 && !line.matches(".keys");
  return [...lines].filter(isRead).map((line) => line.textContent.trim());
}

export class Speech {
  #memory;
  #spoken = Promise.resolve();

  constructor({ memory, screens }) {
    this.#memory = memory;
    let pressedAt = -Infinity;
    button.addEventListener("click", ({ timeStamp }) => {
      const doubled = timeStamp - pressedAt < DOUBLED_MS;
      pressedAt = timeStamp;
      if (doubled) return;
      memory.save({ speaking: !memory.state.speaking });
      this.#showButton();
      this.say(...sentencesOnScreen());
    });
    screens.addEventListener("change", () => this.say(...sentencesOnScreen()));
    // Many browsers list their voices only a moment after the page has loaded.
    synthesis?.addEventListener?.("voiceschanged", () => this.#showButton());
    addEventListener("pagehide", () => this.say());
    this.#showButton();
  }

  /** Says these sentences in place of whatever is being said. */
  say(...sentences) {
    if (button.hidden) return;
    synthesis.cancel();
    this.#spoken = Promise.resolve();
    const voice = ownVoice();
    if (!this.#memory.state.speaking || !voice) return;
    // Some voices break off a long utterance, so each sentence is one of its own.
    for (const text of sentences.filter(Boolean)) {
      const utterance = new SpeechSynthesisUtterance(text);
      Object.assign(utterance, { voice, lang: voice.lang, rate: RATE });
      this.#spoken = new Promise((done) => (utterance.onend = utterance.onerror = done));
      synthesis.speak(utterance);
    }
  }

  /** Resolves once all has been said. */
  finished() {
    return Promise.race([this.#spoken, sleep(LONGEST_WAIT_MS)]);
  }

  #showButton() {
    button.hidden = !ownVoice();
    button.setAttribute("aria-pressed", Boolean(this.#memory.state.speaking));
  }
}
