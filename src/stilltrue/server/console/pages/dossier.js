// All that is held about someone, for a request for access.

import { request } from "../core/api.js";
import { download, fill, h } from "../core/dom.js";
import { capital, counted } from "../core/words.js";
import { card, heading, when } from "../parts/blocks.js";
import { button, field, nameInput, textInput } from "../parts/controls.js";
import { form, listed } from "../parts/forms.js";
import { fromArray, table } from "../parts/listing.js";
import { stateBadge } from "../parts/memories.js";
import { empty } from "../parts/states.js";

const WHY = {
  subject: "About them",
  speaker: "Said by them",
  about: "A turn about them",
  change: "A change to theirs",
  mention: "Mentions them",
  activity: "Activity",
};

/** The name stays out of the address, and so out of the browser's history. */
export function dossierPage(_, signal) {
  const [subject, aliases, result] = [nameInput(), textInput(), h("div")];
  const fields = h(
    "div.pair",
    field("Name", subject),
    field("Other names and addresses", aliases, "With commas between."),
  );
  async function send() {
    fill(result);
    const body = { subject: subject.value, aliases: listed(aliases) };
    fill(result, await holdings((await request("POST", "dossier", { body, signal })).items));
  }
  return [
    heading(
      "Dossier",
      "All that is held about someone. It has other people's words too, so read it before you send it.",
    ),
    h("div.card", form(null, fields, "Gather", send)),
    result,
  ];
}

async function holdings(items) {
  const columns = {
    Why: ({ why }) => WHY[why],
    Record: (one) => [
      h("div.text", one.fact ?? capital(one.type)),
      h("small.text", [one.id, one.subject, one.source].filter(Boolean).join(" · ")),
      Object.entries(one.details).map(([name, value]) => h("div.muted.text", `${name}: ${JSON.stringify(value)}`)),
    ],
    Said: (one) => when(one.time),
    State: ({ state }) => state && stateBadge(state),
  };
  const save = () => download("dossier.jsonl", items.map((item) => `${JSON.stringify(item)}\n`).join(""));
  return card(
    counted(items.length, "record"),
    await table(fromArray(items), columns, empty("dossier", "Nothing is held", "Try their other names.")),
    items.length > 0 && button("Download", { icon: "download", onclick: save }),
  );
}
