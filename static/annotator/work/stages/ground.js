import { MentionPicker, sameMention } from "../mentions.js";
import { boxList } from "../photo/box-list.js";
import { BoxEditor } from "../photo/editor.js";
import { isBox, showQuestion } from "../question.js";
import { offerBoxes } from "../reuse.js";

export function mount({ task, refs, draft }) {
  // An answer that is a box needs no other.
  const suggested = task.mentions.filter((mention) => mention.in === "question" || !isBox(task.answer));
  let active = null;

  const editor = new BoxEditor(refs.photo, {
    insert: (boxes, box) => [...boxes, active ? { ...box, name: picker.textOf(active), mention: active } : box],
  });
  const picker = new MentionPicker((mention, isFinal) => {
    activate(mention);
    if (isFinal) editor.focus();
  });
  const boxed = () => editor.boxes.map((box) => box.mention).filter(Boolean);
  const overlap = (a, b) => a.in === b.in && a.start < b.end && b.start < a.end;
  const unboxed = () => suggested.filter((mention) => !boxed().some((other) => overlap(mention, other)));
  const comesAfter = (a, b) => (a.in === b.in ? a.start > b.start : a.in === "answer");
  const following = () => unboxed().find((mention) => !active || comesAfter(mention, active));

  function activate(mention) {
    active = mention;
    editor.select(null); // the next box may lie inside this one
    update();
  }

  function update() {
    picker.show({ suggested, boxed: boxed(), active });
    refs.prompt.hidden = !active;
    refs.noPrompt.hidden = Boolean(active);
    const hasBox = boxed().some((mention) => sameMention(mention, active));
    refs.verb.textContent = hasBox ? "If there are more, box another" : "Draw a box round";
    refs.mention.textContent = active ? picker.textOf(active) : "";
    refs.next.hidden = !unboxed().some((mention) => !sameMention(mention, active));
    refs.submitLabel.textContent = editor.boxes.length ? "Submit" : "Nothing to box";
  }

  showQuestion(task, refs);
  picker.addText(refs.question, "question", task.question);
  if (!isBox(task.answer)) picker.addText(refs.answer, "answer", task.answer);

  offerBoxes(editor, task, refs, task.boxes, (own) => !active || sameMention(own.mention, active));
  editor.load(draft ?? []);
  boxList(refs.boxes, editor);
  editor.addEventListener("change", update);
  // A first box for a suggested mention moves on to the next one. Words picked again stay, for plurals.
  editor.addEventListener("draw", () => {
    const isFirst = boxed().filter((mention) => sameMention(mention, active)).length === 1;
    if (isFirst && following()) activate(following());
  });
  refs.next.addEventListener("click", () => {
    activate(following() ?? unboxed()[0]);
    editor.focus();
  });
  activate(unboxed()[0] ?? null);

  return {
    viewer: editor,
    shown: () => editor.focus(),
    answer: () => ({ boxes: editor.boxes }),
    draft: () => (editor.boxes.length ? editor.boxes : null),
  };
}
