// A line plot on which a range can be dragged and the horizontal axis zoomed.

import { brief, painter, roundStep } from "./dom.js";

export const AXIS_TITLES = { "cm-1": "Raman shift (cm⁻¹)", nm: "Wavelength (nm)", pixel: "Detector pixel" };
const [LEFT, RIGHT, TOP, BOTTOM] = [62, 20, 22, 36];
const SOFT = "#565e6c";

/**
 * Shows {title, xTitle, lines, band, log, yText, empty}. A line is {x, y, colour} and perhaps
 * `name`, `dashed`, or `to`, which fills the area between it and `y`.
 */
export class Plot {
  #content = { lines: [] };
  #dragged = null;
  #zoomed = null;

  constructor(canvas, onBand) {
    this.canvas = canvas;
    this.redraw = painter(canvas, (context, width, height) => this.#draw(context, width, height));
    if (!onBand) return;
    canvas.onpointerdown = (event) => this.#content.lines.length && this.#drag(event, onBand);
    canvas.addEventListener("wheel", (event) => this.#zoom(event), { passive: false });
  }

  show(content) {
    this.#content = content;
    this.redraw();
  }

  get #range() {
    return this.#zoomed ?? this.#whole;
  }

  get #whole() {
    return extent(this.#content.lines.flatMap((line) => line.x));
  }

  #valueAt({ offsetX }) {
    const [low, high] = this.#range;
    const share = (offsetX - LEFT) / (this.canvas.clientWidth - LEFT - RIGHT);
    return low + (high - low) * Math.min(Math.max(share, 0), 1);
  }

  #drag(down, onBand) {
    const { canvas } = this;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      this.#dragged = [this.#valueAt(down), this.#valueAt(event)].sort((a, b) => a - b);
      this.redraw();
    };
    canvas.onpointerup = (event) => {
      if (this.#dragged && Math.abs(event.offsetX - down.offsetX) > 2) onBand(this.#dragged);
      canvas.onpointermove = canvas.onpointerup = this.#dragged = null;
      this.redraw();
    };
  }

  #zoom(event) {
    event.preventDefault();
    const [held, [first, last]] = [this.#valueAt(event), this.#whole];
    const [low, high] = this.#range.map((end) => held + (end - held) * 1.25 ** Math.sign(event.deltaY));
    if (high - low < (last - first) / 200) return;
    this.#zoomed = low <= first && high >= last ? null : [Math.max(low, first), Math.min(high, last)];
    this.redraw();
  }

  #draw(context, width, height) {
    const { title, lines, log, empty } = this.#content;
    context.fillStyle = SOFT;
    context.fillText(title ?? "", LEFT, 14);
    if (!lines.length) {
      context.textAlign = "center";
      return context.fillText(empty ?? "", width / 2, height / 2);
    }
    const [xs, warp] = [this.#range, log ? Math.log10 : (value) => value];
    const shown = (line) => (_, at) => line.x[at] >= xs[0] && line.x[at] <= xs[1];
    const values = lines.flatMap((line) => [line.y, line.to ?? []].flatMap((y) => y.filter(shown(line))));
    const ys = extent(values.filter((value) => value !== null).map(warp), 0.05);
    const toX = (value) => LEFT + ((value - xs[0]) / (xs[1] - xs[0])) * (width - LEFT - RIGHT);
    const toY = (value) => TOP + ((ys[1] - warp(value)) / (ys[1] - ys[0])) * (height - TOP - BOTTOM);
    const yTicks = log ? ticks(ys, 1).map((power) => 10 ** power) : ticks(ys, roundStep(((ys[1] - ys[0]) * 55) / (height - TOP - BOTTOM)));
    const xTicks = ticks(xs, roundStep((xs[1] - xs[0]) * Math.min(130 / (width - LEFT - RIGHT), 0.4)));
    this.#drawAxes(context, width, height, xTicks.map((it) => [it, toX(it)]), yTicks.map((it) => [it, toY(it)]));
    context.beginPath();
    context.rect(LEFT, TOP, width - LEFT - RIGHT, height - TOP - BOTTOM);
    context.clip();
    const band = this.#dragged ?? this.#content.band;
    context.fillStyle = "#e69f0045";
    if (band) context.fillRect(toX(band[0]), 0, toX(band[1]) - toX(band[0]), height);
    for (const line of lines) drawLine(context, line, toX, toY);
  }

  #drawAxes(context, width, height, xTicks, yTicks) {
    const { xTitle, lines, yText = (value) => brief(value, 6) } = this.#content;
    const text = (words, x, y, textAlign, fillStyle = SOFT) =>
      Object.assign(context, { textAlign, fillStyle }).fillText(words, x, y);
    for (const [value, y] of yTicks) {
      text(yText(value), LEFT - 6, y + 4, "right");
      Object.assign(context, { fillStyle: "#eceef1" }).fillRect(LEFT, Math.round(y), width - LEFT - RIGHT, 1);
    }
    for (const [value, x] of xTicks) {
      text(String(+value.toPrecision(7)), x, height - BOTTOM + 16, "center");
      context.fillRect(Math.round(x), height - BOTTOM, 1, 4);
    }
    text(xTitle, (LEFT + width - RIGHT) / 2, height - 4, "center");
    context.fillRect(LEFT, height - BOTTOM, width - LEFT - RIGHT, 1);
    let right = width - RIGHT;
    for (const { name, dashed, colour } of lines.filter((line) => line.name)) {
      const words = `${dashed ? "- -" : "—"} ${name}`;
      text(words, right, 14, "right", colour);
      right -= context.measureText(words).width + 12;
    }
  }
}

function drawLine(context, { x, y, to, colour, dashed }, toX, toY) {
  const path = new Path2D();
  y.forEach((value, at) => {
    if (value !== null) path[y[at - 1] === null ? "moveTo" : "lineTo"](toX(x[at]), toY(value));
  });
  to?.toReversed().forEach((value, back) => path.lineTo(toX(x.at(-1 - back)), toY(value)));
  Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineWidth: 1 });
  context.setLineDash(dashed ? [5, 3] : []);
  context[to ? "fill" : "stroke"](path);
}

function extent(values, margin = 0) {
  const low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 0);
  const high = values.reduce((a, b) => Math.max(a, b), values[0] ?? 0);
  const extra = high > low ? margin * (high - low) : Math.abs(low) / 10 || 1;
  return [low - extra, high + extra];
}

function ticks([low, high], step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}
