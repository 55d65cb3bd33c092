import { showQuestion, viewPhoto } from "../question.js";

export const quick = true;
export const holdMs = 2000;

export function mount({ task, refs, submit }) {
  showQuestion(task, refs);
  refs.good.addEventListener("click", () => submit({ good: true }, "Voted good"));
  refs.bad.addEventListener("click", () => submit({ good: false }, "Voted bad"));
  return { viewer: viewPhoto(task, refs) };
}
