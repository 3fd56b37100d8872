// The list of keyboard shortcuts, as far as the signed-in key can use them.

import { h } from "../core/dom.js";
import { may } from "../core/session.js";
import { setShortcuts, shortcutsOn } from "../core/shortcuts.js";
import { dialog } from "./dialog.js";

export function showHelp(menu) {
  const groups = {
    Anywhere: [
      ...menu.map((page) => [`G ${page.key.toUpperCase()}`, `Go to ${page.title}`]),
      may("read") && ["/", "Search"],
      may("review") && ["Z", "Undo what was just done"],
      ["?", "This list"],
    ],
    Review: may("review") && [
      ["J K", "Next or previous item"],
      ["1 2", "Keep that side"],
      ["B", "Keep both"],
      ["S", "They are the same"],
      ["E", "Type a boundary; Enter releases"],
      ["R", "Release"],
      ["X", "Leave it ended"],
      ["D", "Discard, after a confirmation"],
    ],
    Timeline: may("read") && [
      ["← →", "Move a clock, or along a lane"],
      ["↑ ↓", "Move between lanes"],
      ["+ -", "Zoom in or out"],
      ["0", "Show the whole span"],
      ["N", "Set both clocks to now"],
    ],
    Memory: may("read") && [
      may("write") && ["C", "Correct"],
      may("write") && ["U", "Record a change"],
      may("write") && ["X", "Expire"],
      may("erase") && ["E", "Erase, after a confirmation"],
      ["T", "Open its timeline"],
    ],
  };
  const line = ([keys, action]) =>
    h(
      "li",
      action,
      h(
        "span.row",
        keys.split(" ").map((key) => h("kbd", key)),
      ),
    );
  const group = ([name, lines]) => lines && h("section", h("h3", name), h("ul", lines.filter(Boolean).map(line)));
  const on = h("input", { type: "checkbox", checked: shortcutsOn(), onchange: () => setShortcuts(on.checked) });
  const list = h("div.shortcuts", Object.entries(groups).map(group));
  dialog("Keyboard shortcuts", h("div.dialog-body", list, h("label.check", on, "Use single-key shortcuts")));
}
