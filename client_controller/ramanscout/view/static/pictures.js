// From a byte for each pixel to something that a canvas can draw.

import { state } from "./state.js";

export const RAMPS = {
  viridis: ["#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"],
  grey: ["#3c3c3c", "#f4f4f4"],
  doubt: ["#f7f4ee", "#fdcc8a", "#fc8d59", "#d7301f", "#7f0000"],
};

const rgb = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

export function unpack(text) {
  const characters = atob(text);
  const bytes = new Uint8ClampedArray(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

export function canvasOf(rgba) {
  const [rows, cols] = state.file.shape;
  const canvas = new OffscreenCanvas(cols, rows);
  canvas.getContext("2d").putImageData(new ImageData(rgba, cols, rows), 0, 0);
  return canvas;
}

/** Classes under a `key`, or values on a `scale`. Code 0 is always clear. */
export class Picture {
  #canvases = {};
  #edges = null;

  constructor(sent) {
    Object.assign(this, sent, { codes: unpack(sent.codes) });
  }

  static mask(codes, colour) {
    return new Picture({ codes, key: [{ code: 1, colour }] });
  }

  nameAt(pixel) {
    return this.key?.find((entry) => entry.code === this.codes[pixel])?.name;
  }

  canvas(ramp) {
    if (!this.#canvases[ramp]) {
      const palette = new Uint32Array(this.#palette(ramp).buffer);
      const pixels = new Uint32Array(state.file.shape[0] * state.file.shape[1]);
      for (let at = 0; at < this.codes.length; at++) pixels[at] = palette[this.codes[at]];
      this.#canvases[ramp] = canvasOf(new Uint8ClampedArray(pixels.buffer));
    }
    return this.#canvases[ramp];
  }

  /** The borders between unlike pixels. */
  get edges() {
    if (!this.#edges) {
      const [rows, cols] = state.file.shape;
      const path = (this.#edges = new Path2D());
      const code = (row, col) => (col >= 0 && col < cols && this.codes[row * cols + col]) || 0;
      const line = (x, y, right, down) => {
        path.moveTo(x, y);
        path.lineTo(x + right, y + down);
      };
      for (let row = 0; row <= rows; row++) {
        for (let col = 0; col <= cols; col++) {
          if (code(row, col) !== code(row, col - 1)) line(col, row, 0, 1);
          if (code(row, col) !== code(row - 1, col)) line(col, row, 1, 0);
        }
      }
    }
    return this.#edges;
  }

  #palette(ramp) {
    const palette = new Uint8ClampedArray(4 * 256);
    for (const { code, colour } of this.key ?? []) palette.set([...rgb(colour), 255], 4 * code);
    if (this.scale) {
      const stops = RAMPS[ramp].map(rgb);
      for (let code = 1; code < 256; code++) {
        const place = ((code - 1) / 254) * (stops.length - 1);
        const below = Math.min(Math.floor(place), stops.length - 2);
        const mixed = stops[below].map((low, at) => low + (stops[below + 1][at] - low) * (place - below));
        palette.set([...mixed, 255], 4 * code);
      }
    }
    return palette;
  }
}
