// Boxes are {x, y, width, height} and points are {x, y}, in any one unit.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export const area = (box) => box.width * box.height;

export const rectangle = ({ x, y, width, height }) => ({ x, y, width, height });

export const samePlace = (a, b) => ["x", "y", "width", "height"].every((key) => a[key] === b[key]);

export function between(a, b) {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  return { x, y, width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y) };
}

export function contains(box, { x, y }, margin = 0) {
  return (
    x >= box.x - margin && x <= box.x + box.width + margin &&
    y >= box.y - margin && y <= box.y + box.height + margin
  );
}

export function overlaps(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export function distanceToOutline(box, { x, y }) {
  const dx = Math.max(box.x - x, x - box.x - box.width);
  const dy = Math.max(box.y - y, y - box.y - box.height);
  return dx > 0 && dy > 0 ? Math.hypot(dx, dy) : Math.abs(Math.max(dx, dy));
}

// A grip is the part of a box being dragged. On each axis -1 is the near edge, 1 the far edge and
// 0 neither, so {x: 1, y: 1} is the bottom right corner. Holding no edge means holding the whole box.
export const WHOLE = { x: 0, y: 0 };

/** The grip within `reach` of a point, or null. A small box keeps its middle third for moving. */
export function gripAt(box, point, reach) {
  if (!contains(box, point, reach)) return null;
  const edge = (at, start, length) => {
    const inside = Math.min(reach, length / 3);
    return at <= start + inside ? -1 : at >= start + length - inside ? 1 : 0;
  };
  return { x: edge(point.x, box.x, box.width), y: edge(point.y, box.y, box.height) };
}

/** The box after its grip moved by whole pixels, inside `bounds`. Other edges stay exactly put. */
export function dragged(box, grip, dx, dy, bounds) {
  const along = (edge, start, length, shift, limit) => {
    const end = start + length;
    if (edge === 1) return [start, clamp(end + shift, start + 1, limit) - start];
    if (edge === -1) {
      const moved = clamp(start + shift, 0, end - 1);
      return [moved, end - moved];
    }
    return grip.x || grip.y ? [start, length] : [clamp(start + shift, 0, limit - length), length];
  };
  const [x, width] = along(grip.x, box.x, box.width, Math.round(dx), bounds.width);
  const [y, height] = along(grip.y, box.y, box.height, Math.round(dy), bounds.height);
  return { ...box, x, y, width, height };
}
