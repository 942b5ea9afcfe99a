// What the parts of the page share.

/** The user's choices, which outlast a reload. */
export const choices = {
  tab: null,
  layer: null,
  band: null,
  pixel: null,
  className: null,
  tool: "brush",
  brush: null,
  components: null,
  opacity: null,
  camera: null,
  ...JSON.parse(sessionStorage.getItem(location.pathname)),
};
addEventListener("pagehide", () =>
  sessionStorage.setItem(location.pathname, JSON.stringify(choices)),
);

/** What the program has sent, and what the user is in the middle of. */
export const state = {
  file: null,
  running: false,
  measured: null,
  picture: null,
  labels: null,
  components: [],
  underlay: null,
  region: null,
  marked: null,
  /** null, "refining", "aligning" or "stepping". */
  mode: null,
};

const renderers = [];

export const onChange = (render) => renderers.push(render);

export function update(changes = {}) {
  Object.assign(state, changes);
  for (const render of renderers) render();
}

export function choose(changes) {
  Object.assign(choices, changes);
  update();
}
