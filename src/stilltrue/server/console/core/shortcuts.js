// Single keys, and "g" followed by a key. None works in a text field, behind a dialog, or when held down.

const OFF = "stilltrue.shortcuts-off";
const LEAD_MS = 2000;
const bindings = new Set();
let lapse = null;

/** Binds keys to functions until `signal` aborts. */
export function shortcuts(keys, signal) {
  bindings.add(keys);
  signal.addEventListener("abort", () => bindings.delete(keys));
}

export const shortcutsOn = () => !localStorage.getItem(OFF);
export const setShortcuts = (on) => (on ? localStorage.removeItem(OFF) : localStorage.setItem(OFF, "1"));

/** A prompt shows for as long as "g" waits, so that no one has to guess what the next key will do. */
function lead(waiting) {
  clearTimeout(lapse);
  lapse = waiting ? setTimeout(() => lead(false), LEAD_MS) : null;
  document.getElementById("leading").hidden = !waiting;
}

addEventListener("keydown", (event) => {
  if (event.key?.length !== 1 || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const typing = event.target.closest?.("textarea, select, input:not([type=range], [type=checkbox], [type=radio])");
  if (typing || document.querySelector("dialog[open]") || !shortcutsOn()) return;
  const key = event.key.toLowerCase();
  const bound = (name) => [...bindings].findLast((keys) => keys[name])?.[name];
  const action = (lapse && bound(`g ${key}`)) || bound(key);
  lead(key === "g" && bindings.size > 0);
  if (!action) return;
  event.preventDefault();
  action();
});
