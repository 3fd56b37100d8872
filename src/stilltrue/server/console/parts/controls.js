// Buttons and labelled fields.

import { freshId, h } from "../core/dom.js";
import { TIME_FORM, instant, typed } from "../core/times.js";
import { icon } from "./icons.js";

const TYPING_MS = 200;

export const brand = () => h("div.brand", h("img", { src: "console/icon.svg", alt: "" }), "stilltrue");

/** `key` shows the shortcut that the page has bound to it. */
export function button(label, { icon: name, key, ...attributes } = {}) {
  const hint = key && h("kbd", { "aria-hidden": "true" }, key.toUpperCase());
  return h(
    "button.button",
    { type: "button", "aria-keyshortcuts": key, ...attributes },
    name && icon(name),
    label,
    hint,
  );
}

export function iconButton(name, label, onclick) {
  return h("button.button.square", { type: "button", title: label, "aria-label": label, onclick }, icon(name));
}

export function field(label, input, hint) {
  input.id = freshId();
  const help = hint && h("p.hint", { id: freshId() }, hint);
  if (help) input.setAttribute("aria-describedby", help.id);
  return h("div.field", h("label", { for: input.id }, label), input, help);
}

export const textInput = (attributes) => h("input", { type: "text", autocomplete: "off", ...attributes });

export const nameInput = (attributes) =>
  textInput({ required: true, pattern: ".*\\S.*", maxlength: 256, spellcheck: "false", ...attributes });

/** Its form cannot be sent while it holds anything but a time. Read it with `instant`. */
export function timeInput(time, attributes) {
  const input = textInput({ value: typed(time), placeholder: "YYYY-MM-DD", spellcheck: "false", ...attributes });
  input.addEventListener("input", () => {
    input.setCustomValidity(input.value.trim() && !instant(input.value) ? TIME_FORM : "");
  });
  return input;
}

/** `options` are pairs of a value and its label. */
export function choice(options, value, attributes) {
  return h(
    "select",
    attributes,
    options.map(([its, label]) => h("option", { value: its, selected: its === value }, label)),
  );
}

/** Calls `search` when the typing pauses. */
export function searchBox(label, value, search, signal) {
  let timer;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || search(input.value.trim()), TYPING_MS);
  };
  const input = textInput({ type: "search", "aria-label": label, placeholder: label, maxlength: 256, value, oninput });
  return h("div.search", icon("search"), input, h("kbd", { "aria-hidden": "true" }, "/"));
}
