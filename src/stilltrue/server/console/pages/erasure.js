// Erasing by name or id, which also reaches someone who has no memory of their own, and the receipts so far.

import { erase, showReceipt } from "../actions/erasing.js";
import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, href } from "../core/routes.js";
import { seesWholeTenant } from "../core/session.js";
import { number } from "../core/words.js";
import { badge, card, heading, when } from "../parts/blocks.js";
import { button, choice, field, nameInput } from "../parts/controls.js";
import { form } from "../parts/forms.js";
import { fromArray, table } from "../parts/listing.js";
import { scopeOptions } from "../parts/memories.js";
import { empty, region } from "../parts/states.js";

export function erasurePage(_, signal) {
  const [subject, id] = [nameInput(), nameInput()];
  const scope = choice(scopeOptions("Every scope"), "", {});
  const person =
    "Takes its memories, the turns that it spoke or that are about it, and its waiting and rejected records.";
  const memory = "Takes the memory, its restatements and its verbatim copies. What was derived from it goes to review.";
  const preview = (target) => erase(target, () => go(href("erasure")));
  const named = h("div.pair", field("Subject", subject), field("Scope", scope));
  return [
    heading("Erasure", "Remove content for good. You see what would go before anything does."),
    h(
      "div.columns",
      card(
        "A subject",
        form(person, named, "Preview", () => preview({ subject: subject.value, scope: scope.value })),
      ),
      card(
        "One memory",
        form(memory, field("Memory id", id), "Preview", () => preview({ id: id.value })),
      ),
    ),
    seesWholeTenant() && card("Past receipts", region(signal, receipts).node),
  ];
}

async function receipts(signal) {
  const { items } = await request("GET", "erasures", { signal });
  const columns = {
    Erased: (receipt) => when(receipt.erased_at),
    Records: ({ ids }) => number(ids.length),
    State: ({ complete }) => (complete ? badge("Complete", "good") : badge("Still in the files", "warn")),
    Receipt: (receipt) =>
      button(`Open no. ${receipt.position}`, { class: "small", onclick: () => showReceipt(receipt) }),
  };
  return table(
    fromArray(items.toReversed(), 20),
    columns,
    empty("erasure", "Nothing was erased", "Each erasure leaves one here."),
  );
}
