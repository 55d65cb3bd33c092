import { showChoices, showQuestion } from "../question.js";

export const quick = true;

export function mount({ task, refs, draft, changed }) {
  const ticked = new Set(draft);
  const { viewer, buttons } = showChoices(task, refs, (place) => {
    if (!ticked.delete(place)) ticked.add(place);
    update();
    changed();
    refs.form.focus({ preventScroll: true }); // so that Enter submits, and does not untick
  });

  function update() {
    buttons.forEach((button, place) => button.setAttribute("aria-pressed", ticked.has(place)));
    refs.submitLabel.textContent = ticked.size ? `${ticked.size} could be true` : "All are wrong";
  }

  showQuestion(task, refs);
  update();
  return {
    viewer,
    answer: () => ({ could_be_true: [...ticked].sort() }),
    draft: () => (ticked.size ? [...ticked] : null),
  };
}
