// Overlays of principal components, and the loading of the one last switched on.

import { call } from "./api.js";
import { $, element, fill, swatch } from "./dom.js";
import { canvasOf, unpack } from "./pictures.js";
import { AXIS_TITLES, Plot } from "./plot.js";
import { choices, choose, onChange, state, update } from "./state.js";

const loadingPlot = new Plot($("#loading"));

export function startComponents() {
  $("#find-components").onclick = () => find(true);
  onChange(render);
  if (choices.components && !state.running) return find(false);
}

async function find(asked) {
  const found = await call("components", {}, "Finding components");
  const components = found.map((it, at) => ({ ...it, number: at + 1, canvas: canvasOf(unpack(it.rgba)) }));
  if (asked && !choices.components?.length) choices.components = [0];
  fill("#components", components.map(row));
  $("#find-components").hidden = !state.running;
  update({ components });
}

function row({ number, explained, colours }, index) {
  const onchange = ({ target }) => {
    const others = choices.components.filter((other) => other !== index);
    choose({ components: target.checked ? [...others, index] : others });
  };
  const box = element("input", { type: "checkbox", onchange });
  const share = element("span", { className: "soft grow" }, `${explained} of variance`);
  return element("label", { className: "item" }, box, `PC ${number}`, share, colours.map(swatch));
}

function render() {
  $("#components").querySelectorAll("input").forEach((box, at) => (box.checked = choices.components.includes(at)));
  const shown = state.components[choices.components?.at(-1)];
  $("#loading-pane").hidden = !shown;
  if (!shown) return;
  const { axis: x, loading, colours, number } = shown;
  const lines = [Math.min, Math.max].map((side, at) => (
    { x, y: loading.map((value) => side(value, 0)), to: x.map(() => 0), colour: colours[at] }
  ));
  loadingPlot.show({ title: `Loading of PC ${number}`, xTitle: AXIS_TITLES[state.file.axis_unit], lines });
}
