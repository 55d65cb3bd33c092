// A question's boxes on the photo, and the words that they belong to.

/** The groundings, in their order, and then the pointing choices with the answer first. */
export function marksOf({ groundings, box, wrong_boxes }) {
  const mentions = groundings.map((each, place) => ({ ...each, label: each.name, kind: "choice", tone: place }));
  const answer = box ? [{ ...box, label: `Answer: ${box.name}`, kind: "answer" }] : [];
  const wrong = wrong_boxes.map((each) => ({ ...each, label: `Wrong: ${each.name}`, kind: "choice", tone: 4 }));
  return [...mentions, ...answer, ...wrong];
}

/** Pointing at words shows their boxes alone. Returns what lights the words of a box. */
export function linkWords(panel, viewer, question) {
  const marks = marksOf(question);
  const links = [...panel.querySelectorAll("[data-marks], [data-choice]")].map((node) => {
    const { marks: mentioned, choice } = node.dataset;
    return { node, places: mentioned?.split(" ").map(Number) ?? [question.groundings.length + Number(choice)] };
  });
  for (const { node, places } of links) {
    if (node.dataset.marks) {
      node.classList.add(`tone-${places[0] % 6}`);
      node.title = places.map((place) => marks[place].name).join(", ");
    }
    for (const type of ["pointerenter", "focus"]) node.addEventListener(type, () => (viewer.marks = places.map((place) => marks[place])));
    for (const type of ["pointerleave", "blur"]) node.addEventListener(type, () => (viewer.marks = marks));
  }
  viewer.marks = marks;
  return (place) => links.forEach(({ node, places }) => node.classList.toggle("lit", places.includes(place)));
}
