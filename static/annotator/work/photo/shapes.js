// Drawing boxes over the photo, in screen pixels. A box is told apart by its tag and its dashes as
// well as its colour.

import { svg } from "../dom.js";
import { area, clamp, contains, distanceToOutline, overlaps } from "./geometry.js";

const TAG_HEIGHT = 22;
const TAG_LETTERS = 28;
const OUTLINE_REACH = 4;
const ruler = document.createElement("canvas").getContext("2d");

function shorten(text) {
  const letters = [...text];
  return letters.length > TAG_LETTERS ? `${letters.slice(0, TAG_LETTERS - 1).join("")}…` : text;
}

/** Give each labelled shape a `tag` at its top left that is in view and clear of the other tags. */
export function placeTags(shapes, view) {
  ruler.font = `700 13px ${getComputedStyle(document.body).fontFamily}`;
  const placed = [];
  for (const shape of shapes) {
    if (!shape.label || !overlaps(shape.frame, view)) continue;
    const text = shorten(shape.label);
    const width = Math.max(TAG_HEIGHT, ruler.measureText(text).width + 14);
    const x = clamp(shape.frame.x - 1, 0, view.width - width);
    const tag = { text, x, y: Math.max(0, shape.frame.y - TAG_HEIGHT), width, height: TAG_HEIGHT };
    for (let other; (other = placed.find((earlier) => overlaps(earlier, tag))); ) {
      tag.x = other.x + other.width + 2;
      if (tag.x + width > view.width) Object.assign(tag, { x, y: tag.y + TAG_HEIGHT + 2 });
    }
    placed.push((shape.tag = tag));
  }
}

/** What a click means where boxes nest or overlap: a tag, else an outline, else the smallest box. */
export function shapeAt(shapes, point) {
  const least = (list, measure) => list.sort((a, b) => measure(a.frame) - measure(b.frame))[0];
  const gap = (frame) => distanceToOutline(frame, point);
  return (
    shapes.find(({ tag }) => tag && contains(tag, point)) ??
    least(shapes.filter(({ frame }) => gap(frame) <= OUTLINE_REACH), gap) ??
    least(shapes.filter(({ frame }) => contains(frame, point)), area)
  );
}

const classes = ({ kind, tone, lit }) => `${kind} tone-${tone % 6}${lit ? " lit" : ""}`;

export function drawShapes(shapes) {
  const boxes = shapes.map((shape) =>
    svg(
      "g",
      { class: `box ${classes(shape)}` },
      svg("rect", { class: "halo", ...shape.frame }),
      svg("rect", { class: "outline", ...shape.frame }),
    ),
  );
  const tags = shapes.filter((shape) => shape.tag).map((shape) => {
    const { text, ...frame } = shape.tag;
    return svg(
      "g",
      { class: `tag ${classes(shape)}` },
      svg("rect", { ...frame, rx: 4 }),
      svg("text", { x: frame.x + frame.width / 2, y: frame.y + 15.5 }, text),
    );
  });
  return [...boxes, ...tags];
}

/** Eight handles. Those in mid-edge sit in the part of the edge that is in view. */
export function drawHandles(frame, view, held) {
  const stops = (start, length, limit) => {
    const middle = (Math.max(start, 0) + Math.min(start + length, limit)) / 2;
    return [start, clamp(middle, start, start + length), start + length];
  };
  return stops(frame.x, frame.width, view.width).flatMap((cx, column) =>
    stops(frame.y, frame.height, view.height).flatMap((cy, row) => {
      if (column === 1 && row === 1) return [];
      const isHeld = held.x === column - 1 && held.y === row - 1;
      return svg("circle", { class: isHeld ? "handle held" : "handle", cx, cy, r: isHeld ? 7 : 4.5 });
    }),
  );
}

export function drawCrosshair({ x, y }, view) {
  const d = `M${x} 0V${view.height}M0 ${y}H${view.width}`;
  return svg("g", { class: "crosshair" }, svg("path", { d }), svg("path", { d }));
}
