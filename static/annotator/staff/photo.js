// One photo with all its boxes. Pointing at a question shows that question's alone.

import { PhotoViewer } from "../work/photo/viewer.js";
import { marksOf } from "./review/marks.js";

const { image, questions, offered } = JSON.parse(document.getElementById("photo-data").textContent);

if (image) {
  const standing = questions.filter(({ state }) => state !== "rejected");
  const byOutline = new Map(standing.flatMap(marksOf).map((box) => [[box.x, box.y, box.width, box.height].join(), box]));
  const everything = [
    ...offered.map((box) => ({ ...box, label: box.name, kind: "offer" })),
    ...[...byOutline.values()].map((box, tone) => ({ ...box, label: box.name, kind: "choice", tone })),
  ];
  const viewer = new PhotoViewer(document.getElementById("viewer"));
  viewer.marks = everything;
  questions.forEach((question, place) => {
    const row = document.querySelector(".photo-questions").children[place];
    for (const type of ["pointerenter", "focusin"]) row.addEventListener(type, () => (viewer.marks = marksOf(question)));
    for (const type of ["pointerleave", "focusout"]) row.addEventListener(type, () => (viewer.marks = everything));
  });
  await viewer.show(image);
}
