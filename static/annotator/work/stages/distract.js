import { followAdvice } from "../advice.js";
import { html, isPlainEnter, say } from "../dom.js";
import { showQuestion } from "../question.js";

export function mount(page) {
  const { task, refs, draft } = page;
  const inputs = [...refs.distractors.querySelectorAll("input")];
  const warningLines = refs.distractors.querySelectorAll(".advice");
  const kept = task.keep ?? [];
  const typed = () => inputs.map((input) => input.value);
  const firstEmpty = () => inputs.find((input) => !input.value.trim());
  const answer = () => ({ distractors: typed() });
  let lastFocused = inputs[0];

  function startFrom(text) {
    const input = (lastFocused.value.trim() && firstEmpty()) || lastFocused;
    input.value = text;
    input.focus();
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  showQuestion(task, refs);
  inputs.forEach((input, place) => {
    input.value = (draft ?? kept)[place] ?? "";
    input.addEventListener("focus", () => (lastFocused = input));
    input.addEventListener("keydown", (event) => {
      // Enter goes to the next empty field, and submits once there is none.
      if (!isPlainEnter(event) || !firstEmpty()) return;
      event.preventDefault();
      firstEmpty().focus();
    });
  });
  refs.secondLook.hidden = !task.refused?.length;
  refs.refused.append(...(task.refused ?? []).map((text) => html("li", {}, text)));

  followAdvice(page, answer, ({ verdict, warnings, suggestions }) => {
    warningLines.forEach((line, place) => say(line, warnings[place]));
    say(refs.verdict, verdict?.message);
    refs.verdict.className = `notice small ${verdict?.guessable ? "warn" : "good"}`;
    // The first suggestions stay, so that none moves from under the pointer.
    if (!refs.startFrom.hidden || !suggestions.length) return;
    refs.startFrom.hidden = false;
    for (const text of suggestions) {
      refs.suggestions.append(html("button", { type: "button", class: "chip", click: () => startFrom(text) }, text));
    }
  });

  return {
    answer,
    shown: () => (firstEmpty() ?? inputs[0]).focus({ preventScroll: true }),
    draft: () => (typed().some((text, place) => text !== (kept[place] ?? "")) ? typed() : null),
  };
}
