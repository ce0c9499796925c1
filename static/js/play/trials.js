// Runs the trial on screen: its clock, its moves and the reminders of the rules.

import { painted } from "./clock.js";
import { listenToKeyboard } from "./keyboard.js";
import { listenToPointer } from "./pointer.js";
import { Table } from "./table.js";
import { announce, describeBoard, say } from "./words.js";

export class Trials {
  #parts;
  /** The trial that the patient can work on now. */
  #number = null;
  #frozen = false;
  /** The patient lifted a ball at this time, and a reload or a new device made them let go. */
  #earlierLift = null;

  constructor(parts) {
    const { queue, screens, clock, speech } = (this.#parts = parts);
    this.table = new Table(clock, speech, (move, broken) => this.#moved(move, broken));
    listenToPointer(this.table);
    listenToKeyboard(this.table);
    screens.addEventListener("change", () => this.#runOrHold());
    queue.addEventListener("change", () => this.#followQueue());
    queue.addEventListener("resynchronised", () => this.table.tell(say("resynchronised")));
  }

  get open() {
    return this.#number !== null;
  }

  get number() {
    return this.#number;
  }

  /** The next move began at this time, if it has begun. */
  get liftMs() {
    return this.#earlierLift ?? this.table.held?.lift_ms ?? null;
  }

  /** Gives what this device remembers of a trial, if it has shown it. */
  seenHere(trial) {
    const { seen } = this.#parts.memory.state;
    return seen && seen.number === trial?.number ? seen : null;
  }

  begin(trial) {
    const { screens, clock } = this.#parts;
    const seen = this.seenHere(trial);
    if (!seen) this.table.tell("");
    this.#earlierLift = (seen?.moves === trial.moves ? seen : trial).lift_ms ?? null;
    clock.set(this.timeOf(trial));
    this.#number = trial.number;
    this.table.setUp(trial);
    screens.show("board", trial.phase);
    const [goal, board] = [trial.goal, trial.board].map(describeBoard);
    announce(say("problem", { goal, board }));
  }

  timeOf(trial) {
    if (trial.number === this.#number) return this.#parts.clock.read();
    return Math.max(trial.time_ms, this.seenHere(trial)?.time_ms ?? 0);
  }

  saveTime() {
    const { queue, memory, clock } = this.#parts;
    const times = { time_ms: clock.read(), lift_ms: this.liftMs, at: Date.now() };
    memory.save({ seen: { number: this.#number, moves: queue.trial?.moves, ...times } });
  }

  post(event) {
    this.saveTime();
    this.#parts.queue.add({ time_ms: this.#parts.clock.read(), ...event, trial: this.#number });
  }

  /** The clock and the patient's input wait while `show` has the board. */
  async freezeDuring(show) {
    this.#frozen = true;
    this.#runOrHold();
    await show();
    this.#frozen = false;
    this.#followQueue();
    this.#runOrHold();
  }

  #moved(move, broken) {
    const { queue, memory } = this.#parts;
    const { reminded } = memory.state;
    if (broken) memory.state.broken = { number: this.#number, rule: broken };
    if (broken !== "empty_peg") {
      move.lift_ms = this.#earlierLift ?? move.lift_ms;
      this.#earlierLift = null;
    }
    if (broken && ![...reminded, ...queue.view.rules_broken].includes(broken)) {
      reminded.push(broken);
      this.table.tell(say(broken));
    } else if (!broken) {
      this.table.tell("");
    }
    this.post(move);
  }

  #followQueue() {
    const { trial } = this.#parts.queue;
    if (!this.open) return;
    if (trial?.number !== this.#number || trial.over) {
      this.saveTime();
      this.#number = null;
      if (this.table.held) this.table.show(this.table.board);
      this.#runOrHold();
    } else if (trial.board !== this.table.board && !this.#frozen) {
      this.table.show(trial.board);
    }
  }

  #inView() {
    return this.open && !this.#frozen && this.#parts.screens.current === "board";
  }

  async #runOrHold() {
    const { clock } = this.#parts;
    this.table.enabled = this.#inView();
    if (!this.table.enabled) clock.stop();
    if (this.open) this.saveTime();
    await painted();
    if (this.#inView()) clock.start();
  }
}
