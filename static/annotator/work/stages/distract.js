import { html } from "../dom.js";
import { showQuestion } from "../question.js";

export function mount({ task, refs, draft }) {
  const inputs = [...refs.distractors.querySelectorAll("input")];
  const kept = task.keep ?? [];
  const typed = () => inputs.map((input) => input.value);
  const firstEmpty = () => inputs.find((input) => !input.value.trim());

  showQuestion(task, refs);
  inputs.forEach((input, place) => {
    input.value = (draft ?? kept)[place] ?? "";
    input.addEventListener("keydown", (event) => {
      // Enter goes to the next empty field, and submits once there is none.
      if (event.key !== "Enter" || event.isComposing || !firstEmpty()) return;
      event.preventDefault();
      firstEmpty().focus();
    });
  });
  refs.secondLook.hidden = !task.refused?.length;
  refs.refused.append(...(task.refused ?? []).map((text) => html("li", {}, text)));

  return {
    shown: () => (firstEmpty() ?? inputs[0]).focus({ preventScroll: true }),
    answer: () => ({ distractors: typed() }),
    draft: () => (typed().some((text, place) => text !== (kept[place] ?? "")) ? typed() : null),
  };
}
