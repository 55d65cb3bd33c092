import { boxList } from "../photo/box-list.js";
import { BoxEditor } from "../photo/editor.js";
import { samePlace } from "../photo/geometry.js";
import { showQuestion } from "../question.js";
import { offerBoxes } from "../reuse.js";

const WANTED = 3;

export function mount({ task, refs, draft }) {
  const editor = new BoxEditor(refs.photo, { max: WANTED });
  offerBoxes(editor, task, refs, task.boxes.filter((box) => !samePlace(box, task.answer)));
  editor.addEventListener("change", () => (refs.count.textContent = `${editor.boxes.length} of ${WANTED}`));
  editor.load(draft ?? []);
  boxList(refs.boxes, editor);
  showQuestion(task, refs);
  return {
    viewer: editor,
    shown: () => editor.focus(),
    answer: () => ({ boxes: editor.boxes }),
    draft: () => (editor.boxes.length ? editor.boxes : null),
  };
}
