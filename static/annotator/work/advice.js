// Advice while writing, against a dataset that can be passed blind. It refuses nothing, and no
// submit waits for it.

const PAUSE_MS = 300;

/** Ask now, and at each pause in typing. Returns a function to call after other edits. */
export function followAdvice({ refs, ask, signal }, answer, show) {
  let timer;
  let latest = 0;

  async function update() {
    const turn = latest;
    const advice = signal.aborted ? undefined : await ask("advice", { answer: answer() });
    if (advice && turn === latest) show(advice);
  }

  function later() {
    latest++;
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE_MS);
  }

  refs.form.addEventListener("input", later);
  update();
  return later;
}
