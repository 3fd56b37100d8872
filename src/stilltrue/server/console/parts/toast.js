// A passing word on what was just done. It never quotes a memory.

import { fill, h } from "../core/dom.js";
import { button } from "./controls.js";

const [SHOWN_MS, OFFERED_MS] = [6000, 20_000];

/** With `undo`, it offers to take the deed back. */
export function toast(message, undo) {
  const onclick = () => {
    node.remove();
    undo().catch((error) => toast(`It was not undone. ${error.message}`));
  };
  const node = h("div.toast", message, undo && button("Undo", { class: "small", key: "z", onclick }));
  fill(document.getElementById("toasts"), node);
  setTimeout(() => node.remove(), undo ? OFFERED_MS : SHOWN_MS);
}

export const undoLast = () => document.querySelector("#toasts button")?.click();
export const clearToasts = () => fill(document.getElementById("toasts"));
