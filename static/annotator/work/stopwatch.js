/** Response time, which stands still while the tab is hidden. It listens until `signal` aborts. */
export class Stopwatch {
  #before;
  #since = null;

  constructor({ milliseconds = 0, onPause, signal }) {
    this.#before = milliseconds;
    Object.assign(this, { onPause, signal });
  }

  get milliseconds() {
    return Math.round(this.#before + (this.#since === null ? 0 : performance.now() - this.#since));
  }

  start() {
    const follow = () => {
      this.#before = this.milliseconds;
      this.#since = document.hidden ? null : performance.now();
    };
    follow();
    document.addEventListener("visibilitychange", () => {
      follow();
      if (document.hidden) this.onPause();
    }, { signal: this.signal });
  }
}
