// Training, validating and saving the class image.

import { call, inTurn } from "./api.js";
import { $, caution, count, element, figure, fill, named, soft, swatch, table, withInterval } from "./dom.js";
import { offer, showAlone } from "./layers.js";
import { onChange, state, update } from "./state.js";

let [results, saved, working] = [{}, [], false];

export function offerClassImage() {
  offer("classes", { action: "class_image" });
  offer("confidence", { action: "confidence_image" });
}

export async function startTraining() {
  // The queue lets a stroke that is still on its way reach the file first.
  const work = (action, doing) => async () => {
    working = true;
    update();
    try {
      await new Promise(inTurn);
      results = await call(action, { kind: $("#kind").value }, doing);
    } finally {
      working = false;
      update();
    }
  };
  $("#validate").onclick = work("validate", "Validating");
  $("#train").onclick = async () => {
    await work("train", "Training and classifying")();
    saved = [];
    offerClassImage();
    await showAlone("classes");
  };
  onChange(render);
  results = await call("training", {}, state.file.has_model && "Classifying");
  update();
}

async function save() {
  saved = await call("save_class_image", {}, "Saving the class image");
  update();
}

function render() {
  const counts = state.labels.counts.filter(Boolean);
  const total = counts.reduce((a, b) => a + b, 0);
  $("#train-on").textContent =
    counts.length > 1
      ? `${count(total)} spectra are labelled, in ${counts.length} classes.`
      : "First label spectra of at least two classes, under Label.";
  $("#train").disabled = $("#validate").disabled = working || counts.length < 2;
  fill("#model", results.model && modelPart(results.model));
  fill("#validation", results.validation && validationPart(results.validation));
}

const stale = ({ revision }, again) =>
  revision !== null && revision !== state.labels.revision && caution(`The labels have changed. ${again} again.`);

function modelPart(model) {
  return [
    element("h2", {}, "Class image"),
    stale(model, "Train"),
    table(["Class", "Share of the spectra"], model.shares.map((it) => [named(it), it.text])),
    ...model.notes.map(caution),
    soft(`Model-labelled by ${model.kind.toUpperCase()}, trained on ${count(model.n_training)} spectra. The model is in ${model.path}`),
    element("button", { onclick: save }, "Save class image"),
    saved.length > 0 && soft(`Saved beside the model: ${saved.map((path) => path.split(/[\\/]/).pop()).join(", ")}`),
  ];
}

function validationPart(found) {
  const { classes, accuracy, random_accuracy: random, n_untested: untested } = found;
  const rates = classes.map((it) => [named(it), withInterval(it.sensitivity), withInterval(it.specificity)]);
  const confusion = classes.map((it) => [named(it), ...it.found_as.map(count)]);
  const columns = classes.map(({ name, colour }) => Object.assign(swatch(colour), { title: name }));
  return [
    element("h2", {}, `Validation of ${found.kind.toUpperCase()}`),
    stale(found, "Validate"),
    element(
      "dl",
      { className: "figures" },
      figure("Accuracy", accuracy.text, accuracy.interval),
      figure("On random thirds", random.text, random.interval),
    ),
    soft(`Accuracy holds out ${found.held_out} (${count(found.n_held_out)} of them), and counts unknown as wrong. Random thirds flatter, since neighbours are alike.`),
    untested > 0 && caution(`${count(untested)} spectra were not tested. Label their class in more places.`),
    table(["Class", "Sensitivity", "Specificity"], rates),
    table(["Labelled, found as", ...columns, "unknown"], confusion),
  ];
}
