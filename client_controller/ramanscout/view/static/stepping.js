// Labelling one spectrum after another by keyboard.

import { call, inTurn } from "./api.js";
import { $, count, element, fill } from "./dom.js";
import { chosenClass, edit, undo } from "./labels.js";
import { centreOf, toolSources, viewport } from "./map.js";
import { inspect } from "./spectra.js";
import { choices, choose, onChange, state, update } from "./state.js";

const TYPED_IN = "input:not([type=range]), select";
const visited = [];

export function startStepping() {
  const again = element("button", { className: "link" }, "Offer them again");
  again.onclick = () => inTurn(() => edit("forget_skips"));
  $("#step").onclick = ({ target }) => {
    target.blur(); // or Space would press it again
    update({ mode: state.mode === "stepping" ? null : "stepping" });
    if (state.mode) inTurn(() => advance(null));
  };
  const hint = "Press the number of this spectrum's class, or Space if it is unclear.";
  toolSources.unshift(() => state.mode === "stepping" && { ...toolSources.at(-1)(), hint });
  addEventListener("keydown", (event) => {
    const act = choices.tab === "label" && !event.target.matches(TYPED_IN) && actionOf(event);
    if (!act) return;
    event.preventDefault();
    if (!event.repeat) act();
  });
  onChange(() => {
    const [stepping, skipped] = [state.mode === "stepping", state.labels.n_skipped];
    $("#step").textContent = stepping ? "End stepping" : "Start stepping";
    $("#step").ariaPressed = stepping;
    $("#step").disabled = !state.labels.key.length;
    $("#step-keys").hidden = !stepping;
    fill("#skipped", skipped > 0 && [`${count(skipped)} skipped. `, again]);
  });
  update();
}

function actionOf({ key, code, ctrlKey, metaKey, shiftKey, altKey }) {
  if (ctrlKey || metaKey) return { z: () => undo(shiftKey), y: () => undo(true) }[key.toLowerCase()];
  if (altKey) return null;
  // By the key's place, since some layouts need Shift for digits.
  const numbered = state.labels.key[code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1] - 1];
  if (state.mode !== "stepping") return numbered && (() => choose({ className: numbered.name }));
  const skip = () => advance(choices.pixel);
  const steps = { " ": skip, ArrowRight: skip, ArrowLeft: back, Enter: () => label(chosenClass()) };
  const step = numbered ? () => label(numbered) : steps[key];
  return step && (() => inTurn(() => state.mode === "stepping" && step()));
}

async function label({ name }) {
  choices.className = name;
  await edit("paint", { pixels: [choices.pixel], name });
  await advance(null);
}

async function advance(skip) {
  const pixel = await call("next_to_label", { skip });
  if (skip !== null) await edit("labels");
  if (pixel === null) {
    update({ mode: null });
    throw new Error("No spectrum is left: each is labelled or skipped.");
  }
  if (choices.pixel !== null) visited.push(choices.pixel);
  await visit(pixel);
}

async function back() {
  if (visited.length) await visit(visited.pop());
}

function visit(pixel) {
  viewport.reveal(centreOf(pixel));
  return inspect(pixel);
}
