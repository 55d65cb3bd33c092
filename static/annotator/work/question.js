// Showing a task's question, answer and choices, which may be words or boxes.

import { html } from "./dom.js";
import { PhotoViewer } from "./photo/viewer.js";

export const isBox = (value) => typeof value === "object" && value !== null;

export function answerMarks({ answer }) {
  return isBox(answer) ? [{ ...answer, kind: "answer", label: `Answer: ${answer.name}` }] : [];
}

export function showQuestion({ question, answer }, refs) {
  refs.question.textContent = question;
  if (!refs.answer) return;
  refs.answer.textContent = isBox(answer) ? answer.name : answer;
  refs.boxedAnswer.hidden = !isBox(answer);
}

/** The photo with the answer's box and any other `marks`, if the task has a photo. */
export function viewPhoto(task, refs, marks = []) {
  if (!task.image) return undefined;
  const viewer = new PhotoViewer(refs.photo);
  viewer.marks = [...marks, ...answerMarks(task)];
  return viewer;
}

/** A numbered button for each choice. A choice that is a box can be clicked on the photo as well. */
export function showChoices(task, refs, choose) {
  const marks = task.choices.filter(isBox).map((box, place) => ({ ...box, label: `${place + 1}` }));
  const viewer = viewPhoto(task, refs, marks);
  const buttons = task.choices.map((choice, place) => {
    const light = (lit) => () => marks.length && viewer.highlight(lit ? place : null);
    return html(
      "button",
      {
        type: "button",
        class: isBox(choice) ? `choice tone-${place}` : "choice",
        "aria-keyshortcuts": place + 1,
        "data-submits": "",
        click: () => choose(place),
        pointerenter: light(true),
        pointerleave: light(false),
        focus: light(true),
        blur: light(false),
      },
      html("span", { class: "number", "aria-hidden": true }, place + 1),
      isBox(choice) ? `Box ${place + 1}` : choice,
    );
  });
  refs.choices.append(...buttons);
  if (marks.length) {
    refs.photo.classList.add("pickable");
    viewer.hint.textContent = "Click a box, its outline or its number";
    viewer.addEventListener("pick", ({ detail }) => buttons[detail]?.click());
    viewer.addEventListener("hover", ({ detail }) => {
      buttons.forEach((button, place) => button.classList.toggle("lit", place === detail));
    });
  }
  return { viewer, buttons };
}
