// The map: its images, marks and scale bar, and whichever tool is in hand.

import { $, brief, roundStep } from "./dom.js";
import { choices, onChange, state } from "./state.js";
import { circle, strokeTwice, Viewport } from "./viewport.js";

export const NOTHING = "#07080b";
const LEAST_PIXEL_FOR_DOTS = 3;
const MOST_ELONGATED = 8;

/** Each gives the tool for the page's present state, or nothing. The first to give one wins. */
export const toolSources = [];
export const tool = () => toolSources.map((source) => source()).find(Boolean);
export let viewport;
export let pointer = null;

export function startMap() {
  choices.camera ??= {};
  const scene = {
    size: () => [state.file.shape[1], state.file.shape[0], aspect()],
    draw,
    hover,
    drag: (point) => tool().drag?.(point),
    click: (point, button) => (button ? toolSources.at(-1)() : tool()).click?.(point),
  };
  viewport = new Viewport($("#map"), scene, choices.camera);
  $("#zoom-in").onclick = () => viewport.zoom(1.5);
  $("#zoom-out").onclick = () => viewport.zoom(1 / 1.5);
  $("#zoom-fit").onclick = () => viewport.fit();
  onChange(() => {
    $("#hint").textContent = tool().hint;
    viewport.redraw();
  });
}

/** A line scan is made taller, or it would be a hairline. */
export function aspect() {
  const [[rows, cols], [down, across]] = [state.file.shape, state.file.pixel_size_um ?? [1, 1]];
  return Math.max(down / across, cols / rows / MOST_ELONGATED);
}

export function pixelAt([x, y]) {
  const [rows, cols] = state.file.shape;
  return x >= 0 && y >= 0 && x < cols && y < rows ? Math.floor(y) * cols + Math.floor(x) : null;
}

export function centreOf(pixel) {
  const cols = state.file.shape[1];
  return [(pixel % cols) + 0.5, Math.floor(pixel / cols) + 0.5];
}

export function placeOf(pixel) {
  const [x, y] = centreOf(pixel);
  return state.file.has_grid ? `row ${y - 0.5}, column ${x - 0.5}` : `number ${pixel}`;
}

/** Values turn grey under coloured overlays. */
export function ramp() {
  if (choices.layer === "uncertainty") return "doubt";
  return choices.tab === "label" || shownComponents().length ? "grey" : "viridis";
}

export const shownComponents = () => state.components.filter((_, at) => choices.components?.includes(at));

function hover(point) {
  pointer = point;
  const pixel = point && pixelAt(point);
  const parts = pixel === null ? [] : [placeOf(pixel), state.picture?.nameAt(pixel)];
  if (pixel !== null && state.file.is_scan) {
    const unmeasured = state.picture?.inferred && state.picture.codes[pixel] ? "inferred" : "not measured";
    parts.push(state.measured.codes[pixel] ? "measured" : unmeasured);
  }
  $("#pointer").textContent = parts.filter(Boolean).join(" · ");
  if (tool().draw) viewport.redraw();
}

function draw(context) {
  viewport.inGrid(context, () => drawImages(context));
  if (state.picture?.inferred) drawMeasured(context);
  if (state.labels && choices.tab === "label") {
    context.globalAlpha = 0.85;
    viewport.inGrid(context, () => drawPixels(context, state.labels.canvas()));
    context.globalAlpha = 1;
    Object.assign(context, { strokeStyle: "#000", lineWidth: Math.min(viewport.scale[0] / 4, 1.25) });
    context.stroke(onScreen(state.labels.edges));
  }
  if (state.region) strokeTwice(context, onScreen(state.region.edges));
  if (state.marked !== null && state.mode !== "aligning") {
    strokeTwice(context, circle(viewport.toScreen(centreOf(state.marked)), 8), 2);
  }
  tool().draw?.(context);
  if (state.file.has_grid) drawScaleBar(context);
}

export function onScreen(path) {
  const placed = new Path2D();
  placed.addPath(path, viewport.matrix);
  return placed;
}

export function drawPixels(context, canvas) {
  context.imageSmoothingEnabled = Math.min(...viewport.scale) * devicePixelRatio < 1;
  context.drawImage(canvas, 0, 0);
}

function drawImages(context) {
  const [rows, cols] = state.file.shape;
  const overlays = shownComponents();
  context.fillStyle = NOTHING;
  context.fillRect(0, 0, cols, rows);
  if (state.underlay) {
    const [[a, c, e], [b, d, f]] = state.underlay.affine;
    context.save();
    context.transform(a, b, c, d, e, f);
    context.drawImage(state.underlay.image, 0, 0);
    context.restore();
    context.globalAlpha = state.mode === "aligning" ? Math.max(choices.opacity, 0.85) : choices.opacity;
  }
  // What else is coloured steps back from the labels that are being painted.
  const faint = choices.tab === "label" ? 0.5 : 1;
  context.save();
  if (state.picture?.key && choices.layer !== "clusters") context.globalAlpha *= faint;
  // Components belong straight on the image beneath, as in the tissue paper.
  const replaced = state.underlay && overlays.length && state.picture?.scale;
  if (state.picture && !replaced) drawPixels(context, state.picture.canvas(ramp()));
  context.restore();
  context.globalAlpha *= faint;
  for (const component of overlays.toReversed()) drawPixels(context, component.canvas);
}

/** A dot on each measured pixel, or a shade where pixels are too small for dots. */
function drawMeasured(context) {
  const [[rows, cols], [across, down]] = [state.file.shape, viewport.scale];
  const side = Math.min(across, down);
  if (side < LEAST_PIXEL_FOR_DOTS) {
    context.globalAlpha = 0.55;
    viewport.inGrid(context, () => drawPixels(context, state.measured.canvas()));
    context.globalAlpha = 1;
    return;
  }
  const dot = Math.max(Math.round(0.36 * side), 2);
  const [left, top] = viewport.toScreen([0.5, 0.5]).map((place) => place - dot / 2);
  const first = viewport.toGrid([0, 0]).map((place) => Math.max(Math.floor(place), 0));
  const last = viewport.toGrid([context.canvas.clientWidth, context.canvas.clientHeight]);
  context.fillStyle = "#11141a";
  for (let row = first[1]; row < Math.min(last[1], rows); row++) {
    for (let col = first[0]; col < Math.min(last[0], cols); col++) {
      if (!state.measured.codes[row * cols + col]) continue;
      context.fillRect(Math.round(left + col * across), Math.round(top + row * down), dot, dot);
    }
  }
}

function drawScaleBar(context) {
  const pixelUm = state.file.pixel_size_um?.[1];
  const perUnit = viewport.scale[0] / (pixelUm ?? 1);
  const length = Math.max(roundStep(130 / perUnit), pixelUm ? 0 : 1);
  const inMicrometres = length < 1000 ? `${brief(length)} µm` : `${brief(length / 1000)} mm`;
  const text = pixelUm ? inMicrometres : `${length} pixel${length > 1 ? "s" : ""}`;
  const [width, bottom] = [length * perUnit, context.canvas.clientHeight - 8];
  context.fillStyle = "#1b1f27d0";
  context.fillRect(8, bottom - 32, Math.max(width, context.measureText(text).width) + 16, 32);
  context.fillStyle = "#fff";
  context.fillRect(16, bottom - 10, width, 4);
  context.fillText(text, 16, bottom - 16);
  context.canvas.ariaDescription = `Scale bar: ${text}`;
}
