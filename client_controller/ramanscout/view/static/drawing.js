// Tools that pick pixels: a brush and a freehand outline. Each hands over the pixels at its end.

import { aspect, centreOf, onScreen, pixelAt, pointer, viewport } from "./map.js";
import { state } from "./state.js";
import { circle, strokeTwice } from "./viewport.js";

let sketch = null;

export function brush(width, colour, hint, done) {
  const radius = width / 2;
  const dab = ([x, y]) => {
    const covered = (centre) => Math.hypot(centre[0] - x, (centre[1] - y) * aspect()) <= radius;
    const reach = radius / aspect();
    const pixels = [pixelAt([x, y]), ...pixelsIn([x - radius, y - reach], [x + radius, y + reach], covered)];
    for (const pixel of pixels.filter((it) => it !== null && !sketch.pixels.has(it))) {
      sketch.pixels.add(pixel);
      sketch.path.rect(...centreOf(pixel).map(Math.floor), 1, 1);
    }
  };
  return {
    hint,
    drag: gesture(dab, Math.max(radius / 3, 0.3), () => done([...sketch.pixels])),
    draw(context) {
      context.fillStyle = colour;
      if (sketch) context.fill(onScreen(sketch.path));
      if (pointer) strokeTwice(context, circle(viewport.toScreen(pointer), radius * viewport.scale[0]), 1);
    },
  };
}

export function outline(colour, hint, done) {
  const extend = (point) => {
    sketch.points.push(point);
    sketch.path.lineTo(...point);
  };
  const finish = () => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    const corner = (pick) => [0, 1].map((side) => pick(...sketch.points.map((point) => point[side])));
    const inside = (centre) => context.isPointInPath(sketch.path, ...centre);
    const pixels = pixelsIn(corner(Math.min), corner(Math.max), inside);
    if (pixels.length) done(pixels);
  };
  return {
    hint,
    drag: gesture(extend, Infinity, finish),
    draw(context) {
      if (!sketch) return;
      context.fillStyle = `${colour}70`;
      context.fill(onScreen(sketch.path));
      strokeTwice(context, onScreen(sketch.path));
    },
  };
}

/** Visits points along a drag, no further apart than `step`, however fast the hand moves. */
function gesture(visit, step, finish) {
  return (start) => {
    let last = start;
    const move = (point) => {
      const n = Math.max(Math.ceil(Math.hypot(point[0] - last[0], point[1] - last[1]) / step), 1);
      for (let at = 1; at <= n; at++) visit(last.map((from, side) => from + ((point[side] - from) * at) / n));
      last = point;
      viewport.redraw();
    };
    const end = () => {
      finish();
      sketch = null;
    };
    sketch = { pixels: new Set(), points: [], path: new Path2D() };
    move(start);
    return { move, end };
  };
}

function pixelsIn([left, top], [right, bottom], holds) {
  const [[rows, cols], pixels] = [state.file.shape, []];
  for (let row = Math.max(Math.floor(top), 0); row < Math.min(bottom, rows); row++) {
    for (let col = Math.max(Math.floor(left), 0); col < Math.min(right, cols); col++) {
      if (holds([col + 0.5, row + 0.5])) pixels.push(row * cols + col);
    }
  }
  return pixels;
}
