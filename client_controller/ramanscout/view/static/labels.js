// Classes, painting and undo.

import { call, inTurn } from "./api.js";
import { $, count, element, fill, onSubmit, swatch } from "./dom.js";
import { brush, outline } from "./drawing.js";
import { toolSources } from "./map.js";
import { Picture } from "./pictures.js";
import { inspect } from "./spectra.js";
import { choices, choose, onChange, state, update } from "./state.js";

export const chosenClass = () =>
  state.labels.key.find((it) => it.name === choices.className) ?? state.labels.key[0];

/** Every edit answers with the labels as they now stand on disk. */
export async function edit(action, args) {
  try {
    const labels = new Picture(await call(action, args));
    state.labels = labels;
    fill("#classes", labels.key.map(classRow));
    return labels;
  } finally {
    update();
  }
}

export async function startLabels() {
  const name = $("#new-class input");
  onSubmit("#new-class", () => {
    const className = name.value.trim();
    name.value = "";
    inTurn(() => edit("add_class", { name: className }).then(() => choose({ className })));
  });
  $("#adopt-file").onclick = () => inTurn(() => edit("adopt_file_labels"));
  $("#undo").onclick = () => undo(false);
  $("#redo").onclick = () => undo(true);
  for (const button of $("#tools").children) {
    button.onclick = () => {
      state.mode = null;
      choose({ tool: button.dataset.tool });
    };
  }
  $("#brush").value = choices.brush ??= Math.min(Math.ceil(Math.max(...state.file.shape) / 30), 40);
  $("#brush").oninput = ({ target }) => choose({ brush: target.valueAsNumber });
  await edit("labels");
  toolSources.unshift(paintingTool);
  onChange(render);
  update();
}

export function undo(redo) {
  inTurn(async () => {
    const { changed_pixel: pixel } = await edit("undo", { redo });
    if (state.mode === "stepping" && pixel !== null) await inspect(pixel);
  });
}

function paintingTool() {
  const chosen = chosenClass();
  if (choices.tab !== "label" || state.mode || !chosen) return null;
  const paint = (name) => (pixels) => inTurn(() => edit("paint", { pixels, name }));
  const more = "Right-click for a spectrum, right-drag to pan.";
  return {
    brush: brush(choices.brush, chosen.colour, `Drag to paint ${chosen.name}. ${more}`, paint(chosen.name)),
    outline: outline(chosen.colour, `Draw round an area of ${chosen.name}. ${more}`, paint(chosen.name)),
    erase: brush(choices.brush, "#808080", `Drag to erase labels. ${more}`, paint(null)),
  }[choices.tool];
}

function classRow({ name, colour }, index) {
  const link = (text, ariaLabel, act) => {
    const onclick = (event) => {
      event.stopPropagation();
      act();
    };
    return element("button", { className: "link", ariaLabel, title: ariaLabel, onclick }, text);
  };
  const title = element("button", { className: "link grow", title: name }, name);
  return element(
    "div",
    { className: "item", onclick: () => choose({ className: name }) },
    index < 9 && element("kbd", {}, index + 1),
    swatch(colour),
    title,
    element("span", { className: "soft count" }, count(state.labels.counts[index])),
    link("Rename", `Rename ${name}`, () => rename(title, name)),
    link("✕", `Remove ${name}`, () => inTurn(() => edit("remove_class", { name }))),
  );
}

function rename(title, name) {
  const input = element("input", { className: "grow", value: name, maxLength: 80, ariaLabel: "New name" });
  input.onkeydown = ({ key }) => {
    if (key === "Escape") input.value = name;
    if (key === "Escape" || key === "Enter") input.blur();
  };
  input.onblur = () => inTurn(async () => {
    input.replaceWith(title);
    await edit("rename_class", { name, new_name: input.value });
    if (choices.className === name) choose({ className: input.value.trim() });
  });
  title.replaceWith(input);
  input.select();
}

function render() {
  const { key, can_undo: canUndo, can_redo: canRedo, path, saved } = state.labels;
  key.forEach((it, at) => ($("#classes").children[at].ariaCurrent = it === chosenClass()));
  for (const button of $("#tools").children) {
    button.ariaPressed = button.dataset.tool === (key.length && !state.mode ? choices.tool : "look");
    button.disabled = !key.length && button.dataset.tool !== "look";
  }
  $("#undo").disabled = !canUndo;
  $("#redo").disabled = !canRedo;
  $("#no-classes").hidden = key.length > 0;
  $("#adopt-file").hidden = !state.file.has_file_labels || key.length > 0;
  $("#brush-size").textContent = `${choices.brush} px`;
  $("#labels-file").textContent = `${saved ? "Saved" : "Labels will be saved as you go"} in ${path}`;
}
