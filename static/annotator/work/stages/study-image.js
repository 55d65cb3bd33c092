import { showChoices, showQuestion } from "../question.js";
import { Stopwatch } from "../stopwatch.js";

// Not `quick`: a question leased ahead counts as seen, and could never be offered to this person again.
export const timed = true;

export function mount({ task, refs, draft, changed, submit, signal }) {
  // Saved whenever the tab is hidden, so that a reload does not start the clock afresh.
  const stopwatch = new Stopwatch({ milliseconds: draft?.milliseconds, onPause: changed, signal });
  const { viewer } = showChoices(task, refs, (choice) => submit({ choice, milliseconds: stopwatch.milliseconds }));
  showQuestion(task, refs);
  return {
    viewer,
    shown: () => requestAnimationFrame(() => stopwatch.start()),
    draft: () => ({ milliseconds: stopwatch.milliseconds }),
  };
}
