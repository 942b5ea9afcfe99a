// Building the page. Strings only ever become text nodes, so no name can turn into markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...present(children));
  return node;
}

export const fill = (selector, ...children) => $(selector).replaceChildren(...present(children));

const present = (children) => children.flat().filter((child) => child || child === 0);

export function swatch(colour) {
  const node = element("span", { className: "swatch" });
  node.style.background = colour;
  return node;
}

export const soft = (...children) => element("p", { className: "soft path" }, ...children);
export const caution = (text) => element("p", { className: "caution path" }, text);
export const named = ({ colour, name }) => [swatch(colour), " ", name];
export const withInterval = ({ text, interval }) => [text, element("small", {}, interval)];

export function table(titles, rows) {
  const line = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  const head = element("thead", {}, line("th", titles));
  return element("table", {}, head, element("tbody", {}, rows.map((row) => line("td", row))));
}

export function figure(title, value, remark) {
  const body = element("dd", {}, element("b", {}, value ?? "–"), element("small", {}, remark));
  return element("div", {}, element("dt", {}, title), body);
}

export function onSubmit(selector, handler) {
  $(selector).onsubmit = (event) => {
    event.preventDefault();
    handler();
  };
}

export const count = (number) => number.toLocaleString("en");
export const brief = (number, digits = 3) =>
  number.toLocaleString("en", { maximumSignificantDigits: digits });

/** The largest of 1, 2 or 5 times a power of ten that is at most `limit`. */
export function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((factor) => factor * power <= limit) ?? 1);
}

/** Draws in CSS pixels, at most once a frame, and again whenever the canvas changes size. */
export function painter(canvas, draw) {
  let due = false;
  const paint = () => {
    due = false;
    const { clientWidth: width, clientHeight: height } = canvas;
    if (!width || !height) return;
    const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    draw(context, width, height);
  };
  new ResizeObserver(paint).observe(canvas);
  return () => {
    if (!due) requestAnimationFrame(paint);
    due = true;
  };
}
