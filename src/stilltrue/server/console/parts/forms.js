// A form within a page.

import { fill, h } from "../core/dom.js";
import { button } from "./controls.js";
import { refusal } from "./states.js";

/** Runs `send` once at a time. If that throws, the form keeps what was typed, and shows why. */
export function form(lead, fields, verb, send) {
  const trouble = h("div");
  const submit = button(verb, { type: "submit" });
  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaBusy) return;
    submit.ariaBusy = "true";
    fill(trouble);
    try {
      await send();
    } catch (error) {
      fill(trouble, refusal(error.message));
    }
    submit.ariaBusy = null;
  }
  return h("form.padded.stack", { onsubmit }, lead && h("p.muted", lead), fields, trouble, h("div", submit));
}

/** One checkbox to a name. Read them with `ticked`. */
export function checkboxes(legend, names, chosen) {
  const box = (name) =>
    h(
      "label.check",
      h("input", { type: "checkbox", value: name, checked: chosen.includes(name) }),
      name.replace("_", " "),
    );
  return h("fieldset.checks", h("legend", legend), names.map(box));
}

export const ticked = (group) => [...group.querySelectorAll(":checked")].map((box) => box.value);

/** What was typed with commas between, or null for nothing. */
export function listed(input) {
  const names = input.value.split(",").map((name) => name.trim());
  return names.some(Boolean) ? names.filter(Boolean) : null;
}
