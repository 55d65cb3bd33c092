// What may come before a stage's first task.

import { clone } from "./dom.js";
import { instructions } from "./shell.js";

export const pressed = (button, value) => new Promise((resolve) => button.addEventListener("click", () => resolve(value)));

/** Resolves to whether the person agreed. */
export function askConsent(shell, text) {
  const refs = clone("consent");
  refs.text.textContent = text;
  shell.show(refs.root);
  return Promise.race([pressed(refs.agree, true), pressed(refs.decline, false)]);
}

/** Timed tasks start on a key, so that reading the instructions is not counted as answering. */
export function waitForStart(shell, guide) {
  const refs = clone("start");
  refs.guide.append(instructions(guide));
  shell.show(refs.root);
  refs.start.focus({ preventScroll: true });
  return pressed(refs.start);
}
