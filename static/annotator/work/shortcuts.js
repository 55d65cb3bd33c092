// A key presses the control that names it in aria-keyshortcuts, so that what is announced, what is
// shown and what happens cannot drift apart.

const isTyping = (target) => target.matches("textarea, select, input:not([type=checkbox], [type=radio])");

function nameOf(event) {
  if (event.ctrlKey || event.metaKey) return `Control+${event.key.length > 1 ? event.key : event.key.toUpperCase()}`;
  // By position too, because on some layouts the digits need Shift.
  const digit = /^Digit([1-9])$/.exec(event.code)?.[1];
  return digit ?? (event.key.length > 1 ? event.key : event.key.toUpperCase());
}

export function listenForShortcuts(root, signal) {
  const press = (event) => {
    // A key held down must not answer task after task.
    if (!event.key || event.defaultPrevented || event.repeat || event.altKey || event.isComposing) return;
    const name = nameOf(event);
    if (document.querySelector("dialog[open]") || (isTyping(event.target) && name !== "Control+Enter")) return;
    if (name === "Enter" && event.target.matches("button, a, summary")) return;
    const controls = root.querySelectorAll(`[aria-keyshortcuts~="${CSS.escape(name)}"]`);
    const control = [...controls].find((candidate) => !candidate.closest("[hidden], [inert]"));
    if (!control) return;
    event.preventDefault();
    control.click();
  };
  document.addEventListener("keydown", press, { signal });
}
