// A canvas that pans and zooms over a grid of pixels.

import { painter } from "./dom.js";

const CLICK_SLOP = 4;
const MARGIN = 10;

/**
 * `scene` has `size()` as [columns, rows, a pixel's height over its width], `draw(context)`,
 * `click(point, button)`, and perhaps `hover(point)` and `drag(point)`. If `drag` returns
 * {move, end}, they take over from panning.
 */
export class Viewport {
  /** `camera` is the point at the centre, as a share of each side, and the zoom beyond a fit. */
  constructor(canvas, scene, camera = {}) {
    Object.assign(this, { canvas, scene, camera });
    this.redraw = painter(canvas, (context) => scene.draw(context));
    if (!camera.zoom) this.fit();
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.addEventListener("pointermove", (event) => scene.hover?.(this.#pointOf(event)));
    canvas.onpointerleave = () => scene.hover?.(null);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const steps = event.deltaY / (event.deltaMode ? 3 : 100);
      this.zoom(1.25 ** -steps, [event.offsetX, event.offsetY]);
    }, { passive: false });
  }

  /** Screen pixels to one of the grid's, across and down. */
  get scale() {
    const [cols, rows, aspect] = this.scene.size();
    const { clientWidth, clientHeight } = this.canvas;
    const fit = Math.min((clientWidth - 2 * MARGIN) / cols, (clientHeight - 2 * MARGIN) / (rows * aspect));
    return [fit * this.camera.zoom, fit * this.camera.zoom * aspect];
  }

  /** From the grid to the screen. */
  get matrix() {
    const [cols, rows] = this.scene.size();
    return new DOMMatrix()
      .translate(this.canvas.clientWidth / 2, this.canvas.clientHeight / 2)
      .scale(...this.scale)
      .translate(-this.camera.x * cols, -this.camera.y * rows);
  }

  toScreen([x, y]) {
    const point = this.matrix.transformPoint({ x, y });
    return [point.x, point.y];
  }

  toGrid([x, y]) {
    const point = this.matrix.inverse().transformPoint({ x, y });
    return [point.x, point.y];
  }

  /** Calls `draw` with the context in the grid's coordinates. */
  inGrid(context, draw) {
    const { a, b, c, d, e, f } = this.matrix;
    context.save();
    context.transform(a, b, c, d, e, f);
    draw();
    context.restore();
  }

  fit() {
    Object.assign(this.camera, { x: 0.5, y: 0.5, zoom: 1 });
    this.redraw();
  }

  zoom(factor, about = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    const held = this.toGrid(about);
    const most = Math.max(...this.scene.size().slice(0, 2), 8) / 2;
    this.camera.zoom = Math.min(Math.max(this.camera.zoom * factor, 0.25), most);
    this.#hold(held, about);
  }

  /** Pans to a point that is off the screen. */
  reveal(point) {
    const [x, y] = this.toScreen(point);
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (x < 0 || y < 0 || x > width || y > height) this.#hold(point, [width / 2, height / 2]);
  }

  #hold(point, onScreen) {
    const [cols, rows] = this.scene.size();
    const now = this.toGrid(onScreen);
    const within = (share) => Math.min(Math.max(share, -0.25), 1.25);
    this.camera.x = within(this.camera.x + (point[0] - now[0]) / cols);
    this.camera.y = within(this.camera.y + (point[1] - now[1]) / rows);
    this.redraw();
  }

  #pointOf(event) {
    return this.toGrid([event.offsetX, event.offsetY]);
  }

  #press(down) {
    const { canvas, scene } = this;
    const start = this.#pointOf(down);
    const tool = down.button === 0 && !down.shiftKey && scene.drag?.(start);
    let panned = false;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      if (tool) return tool.move(this.#pointOf(event));
      panned ||= Math.hypot(event.offsetX - down.offsetX, event.offsetY - down.offsetY) > CLICK_SLOP;
      if (panned) this.#hold(start, [event.offsetX, event.offsetY]);
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      if (tool) tool.end();
      else if (!panned) scene.click(start, down.button);
    };
  }
}

/** A light line on a dark one shows on any colour. */
export function strokeTwice(context, path, width = 1.5) {
  for (const [colour, extra] of [["#000", 2], ["#fff", 0]]) {
    Object.assign(context, { strokeStyle: colour, lineWidth: width + extra });
    context.stroke(path);
  }
}

export function circle([x, y], radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}
