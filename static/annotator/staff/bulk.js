// Ticking questions in the list, for one decision on them all.

import { plural } from "../work/dom.js";

const form = document.getElementById("bulk");
const [wholePage, allFound] = ["tick-page", "tick-all"].map((id) => document.getElementById(id));
const rows = [...form.querySelectorAll("tbody [name=qa_id]")];
let last = null;

form.addEventListener("click", ({ target, shiftKey }) => {
  if (target.type !== "checkbox") return;
  if (rows.includes(target)) {
    const ends = [last ?? target, target].map((row) => rows.indexOf(row)).sort((a, b) => a - b);
    if (shiftKey) for (const row of rows.slice(ends[0], ends[1] + 1)) row.checked = target.checked;
    last = target;
  } else if (target === wholePage || target.checked) {
    for (const row of rows) row.checked = target.checked;
  }
  update();
});

// Enter in the note would press the first button, and accept everything.
form.elements.note.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());

function update() {
  const ticked = rows.filter((row) => row.checked).length;
  wholePage.checked = ticked > 0 && ticked === rows.length;
  wholePage.indeterminate = ticked > 0 && !wholePage.checked;
  if (allFound && !wholePage.checked) allFound.checked = false;
  document.getElementById("ticked").textContent = plural(allFound?.checked ? allFound.value.split(" ").length : ticked, "question");
  document.getElementById("bulk-bar").hidden = !ticked;
}

addEventListener("pageshow", update);
