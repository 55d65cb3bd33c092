/** Undo and redo over values that are never changed in place. */
export class History {
  #past = [];
  #future = [];
  #run = null;

  constructor(present) {
    this.present = present;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Consecutive changes of the same `run`, such as the letters of a name, are undone as one. */
  push(value, run = null) {
    if (run === null || run !== this.#run) this.#past.push(this.present);
    [this.present, this.#future, this.#run] = [value, [], run];
  }

  undo() {
    this.#step(this.#past, this.#future);
  }

  redo() {
    this.#step(this.#future, this.#past);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.present);
    [this.present, this.#run] = [from.pop(), null];
  }
}
