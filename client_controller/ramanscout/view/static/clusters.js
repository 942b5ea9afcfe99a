// Suggested clusters, each of which can be given to a class in one go.

import { call, inTurn } from "./api.js";
import { $, count, element, fill, onSubmit, soft, swatch } from "./dom.js";
import { edit } from "./labels.js";
import { offer, showAlone } from "./layers.js";
import { inspect } from "./spectra.js";
import { onChange, state } from "./state.js";

let [clusters, listedFor] = [null, null];

export async function startClusters() {
  onSubmit("#cluster-form", async () => {
    const args = { n_clusters: $("#cluster-form input").valueAsNumber };
    take(await call("suggest", args, "Finding clusters"));
    await showAlone("clusters");
  });
  $("#adopt-clusters").onclick = () => adopt({ ...clusters.key.map((it) => it.name) });
  onChange(() => clusters && listedFor !== state.labels && list());
  take(await call("clusters"));
}

function take(found) {
  if (!found) return;
  clusters = found;
  offer("clusters", found);
  $("#adopt-clusters").hidden = false;
  list();
}

const adopt = (names) => inTurn(() => edit("adopt_clusters", { names }));

function list() {
  listedFor = state.labels;
  const advice = "Click one for its most typical spectrum. Only its typical, unlabelled spectra take the class.";
  fill("#clusters", clusters.key.map(row), soft(advice));
}

function row({ name, colour }, index) {
  const names = [...new Set([...state.labels.key.map((it) => it.name), name])];
  const options = names.map((it, at) => new Option(at < state.labels.key.length ? it : "a new class", it));
  const onchange = ({ target }) => adopt({ [index]: target.value });
  const example = clusters.examples[index];
  return element(
    "div",
    { className: "item" },
    swatch(colour),
    element("button", { className: "link grow", disabled: example === null, onclick: () => inspect(example) }, name),
    element("span", { className: "soft" }, count(clusters.counts[index])),
    element("select", { ariaLabel: `Class of ${name}`, onchange }, new Option("Label as…", ""), options),
  );
}
