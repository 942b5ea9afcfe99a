// The image beneath the map, and aligning it by pairs of clicks.

import { call, inTurn } from "./api.js";
import { $, brief } from "./dom.js";
import { toolSources, viewport } from "./map.js";
import { choices, choose, onChange, state, update } from "./state.js";
import { circle, strokeTwice, Viewport } from "./viewport.js";

const MAX_FILE_BYTES = 200e6;
const [IMAGE, MAP] = [0, 1];
let half = [null, null];
let pane = null;

export async function startUnderlay() {
  $("#underlay-part").hidden = !state.file.has_grid;
  $("#choose-image").onclick = () => $("#image-file").click();
  $("#image-file").onchange = ({ target }) => target.files[0] && upload(target.files[0]);
  $("#align").onclick = () => {
    half = [null, null];
    update({ mode: state.mode === "aligning" ? null : "aligning" });
  };
  $("#drop-pair").onclick = () => align((pairs) => pairs.slice(0, -1));
  $("#drop-pairs").onclick = () => align(() => []);
  $("#opacity").value = choices.opacity ??= state.file.is_scan ? 0.9 : 0.7;
  $("#opacity").oninput = ({ target }) => choose({ opacity: target.valueAsNumber });
  toolSources.unshift(() => state.mode === "aligning" && {
    hint: hint(),
    click: (point) => pick(MAP, point),
    draw: (context) => drawPoints(context, viewport, MAP),
  });
  onChange(render);
  await take(await call("underlay"));
}

async function upload(file) {
  $("#image-file").value = "";
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is over 200 MB. Export it smaller.`);
  const reader = new FileReader();
  await new Promise((onloadend) => Object.assign(reader, { onloadend }).readAsDataURL(file));
  const content = reader.result.split(",")[1] ?? "";
  await take(await call("choose_underlay", { name: file.name, content }, "Reading the image"));
}

async function take(sent) {
  if (!sent) return;
  const image = Object.assign(new Image(), { src: sent.url });
  await image.decode();
  state.underlay = { ...sent, image };
  pane ??= new Viewport($("#underlay"), {
    size: () => [state.underlay.image.width, state.underlay.image.height, 1],
    click: (point) => pick(IMAGE, point),
    draw(context) {
      pane.inGrid(context, () => context.drawImage(state.underlay.image, 0, 0));
      drawPoints(context, pane, IMAGE);
    },
  });
  pane.fit();
  update();
}

function pick(side, point) {
  half[side] = point;
  if (half.every(Boolean)) {
    const pair = half.flat();
    align((pairs) => [...pairs, pair]);
  }
  update();
}

function align(change) {
  half = [null, null];
  inTurn(async () => {
    const placing = await call("align", { pairs: change(state.underlay.pairs) });
    update({ underlay: { ...state.underlay, ...placing } });
  });
}

function drawPoints(context, view, side) {
  const points = state.underlay.pairs.map((pair) => pair.slice(2 * side, 2 * side + 2));
  [...points, half[side]].filter(Boolean).forEach((point, at) => {
    const [x, y] = view.toScreen(point);
    strokeTwice(context, circle([x, y], 5));
    Object.assign(context, { fillStyle: "#1b1f27" }).fill(circle([x + 14, y - 12], 9));
    Object.assign(context, { fillStyle: "#fff", textAlign: "center" }).fillText(at + 1, x + 14, y - 8);
    context.textAlign = "left";
  });
}

function hint() {
  if (half[IMAGE]) return "Now click the same feature on the map, on the right.";
  if (half[MAP]) return "Now click the same feature in the image, on the left.";
  return `Pair ${state.underlay.pairs.length + 1}: click a feature in the image, on the left.`;
}

function placing({ pairs, misfit, placed_by_file: placed }) {
  if (misfit !== null) return `Aligned by ${pairs.length} pairs, which agree within ${brief(misfit, 2)} pixels.`;
  return [
    placed ? "Placed by the file's stage positions." : "Not aligned yet: it is stretched over the map.",
    "Moved by 1 pair. A second turns and scales it.",
    "Aligned by 2 pairs. A third allows for shear and mirroring.",
    "Aligned by 3 pairs. A fourth checks them.",
  ][pairs.length];
}

function render() {
  if (!state.underlay) return;
  const aligning = state.mode === "aligning";
  $("#underlay-state").textContent = placing(state.underlay);
  $("#underlay-pane").hidden = $("#pair-buttons").hidden = !aligning;
  $("#align").hidden = $("#opacity-row").hidden = false;
  $("#align").textContent = aligning ? "Done" : "Align";
  $("#align").ariaPressed = aligning;
  $("#drop-pair").disabled = $("#drop-pairs").disabled = !state.underlay.pairs.length;
  pane.redraw();
}
