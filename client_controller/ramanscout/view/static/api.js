// Calls to the program, with what it is busy with and what went wrong.

import { $ } from "./dom.js";

export class Closed extends Error {}

const tasks = [];
let queue = Promise.resolve();

/** `doing` is shown until the answer comes. */
export async function call(name, args = {}, doing = null) {
  if (doing) showTasks(tasks.push(doing));
  try {
    const response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(args),
    }).catch(() => {
      throw new Closed("RamanScout has closed, so this page can do no more. Your work is saved.");
    });
    if (!response.ok) throw new Error(await response.text());
    return await response.json();
  } finally {
    if (doing) showTasks(tasks.splice(tasks.indexOf(doing), 1));
  }
}

/** Runs edits one after another, in the order in which the user made them. */
export function inTurn(edit) {
  queue = queue.then(edit).catch(complain);
}

function showTasks() {
  $("#busy").textContent = tasks.length ? `${tasks.at(-1)}…` : "";
}

export function complain(error) {
  $("#message span").textContent = error.message;
  $("#message").hidden = false;
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  complain(event.reason);
});
addEventListener("pointerdown", (event) => {
  if (event.target !== $("#message span")) $("#message").hidden = true;
});
$("#message button").onclick = () => ($("#message").hidden = true);
