// The choice of image above the map, and its key below.

import { call } from "./api.js";
import { $, brief, element, fill, named } from "./dom.js";
import { NOTHING, ramp, shownComponents } from "./map.js";
import { Picture, RAMPS } from "./pictures.js";
import { choices, onChange, state, update } from "./state.js";

const TITLES = {
  scan: "Class map",
  points: "Measured points",
  uncertainty: "Uncertainty",
  total: "Total counts",
  band: "Band",
  file: "File's labels",
  clusters: "Clusters",
  classes: "Class image",
  confidence: "Confidence",
};
const sources = {};

/** Offers a picture that has been sent, or the call that would make it. */
export function offer(layer, source) {
  sources[layer] = source.codes ? { picture: new Picture(source) } : source;
  if (choices.layer === layer && source.codes) state.picture = sources[layer].picture;
  showChoices();
}

export const offered = () => Object.keys(TITLES).filter((layer) => layer in sources);

/** An image that the user asks for is shown bare, without the components over it. */
export function showAlone(layer) {
  choices.components &&= [];
  return show(layer);
}

export async function show(layer) {
  const [source, before] = [sources[layer], choices.layer];
  choices.layer = layer;
  showChoices();
  try {
    if (!source.picture || source.unfinished) {
      source.unfinished = state.running;
      source.picture = new Picture(await call(source.action, source.args, "Making the image"));
    }
  } catch (error) {
    if (choices.layer === layer) choices.layer = before;
    showChoices();
    throw error;
  }
  if (choices.layer !== layer || sources[layer] !== source) return;
  $("#map").dataset.layer = layer;
  update({ picture: source.picture });
}

function showChoices() {
  const layers = offered();
  // Buttons are kept while a scan runs: one that is replaced in the middle of a click loses it.
  if ($("#layers").children.length !== layers.length) {
    fill("#layers", layers.map((it) => element("button", { onclick: () => showAlone(it) }, TITLES[it])));
  }
  layers.forEach((it, at) => ($("#layers").children[at].ariaPressed = it === choices.layer));
}

function showKey() {
  const entry = (...children) => element("span", {}, ...children);
  const { key, scale, inferred } = state.picture ?? {};
  const components = shownComponents().flatMap(({ number, colours }) =>
    ["low", "high"].map((end, at) => ({ name: `PC ${number} ${end}`, colour: colours[at] })),
  );
  const gaps = !inferred && state.file.has_grid && state.measured.codes.includes(0);
  fill(
    "#key",
    scale && entry(`${scale.title}:`, entry(brief(scale.low)), rampBar(), entry(brief(scale.high))),
    [...(key ?? []), ...components].map((it) => entry(named(it))),
    inferred && entry("▪ measured; the rest is inferred"),
    gaps && (state.underlay ? entry("clear where not measured") : entry(named({ colour: NOTHING, name: "not measured" }))),
  );
}

function rampBar() {
  const bar = element("span", { className: "ramp" });
  bar.style.background = `linear-gradient(to right, ${RAMPS[ramp()].join()})`;
  return bar;
}

onChange(showKey);
