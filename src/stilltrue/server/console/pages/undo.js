// Taking back what an agent sent, or what a reviewer decided.

import { reopen, revert } from "../actions/undoing.js";
import { h } from "../core/dom.js";
import { mayRevert } from "../core/session.js";
import { instant } from "../core/times.js";
import { capital } from "../core/words.js";
import { badge, card, heading, when } from "../parts/blocks.js";
import { button, choice, field, nameInput, timeInput } from "../parts/controls.js";
import { form } from "../parts/forms.js";
import { fromServer, table } from "../parts/listing.js";
import { empty, region } from "../parts/states.js";
import { toast } from "../parts/toast.js";

const CLOCKS = [
  ["said", "When it was said"],
  ["recorded", "When it was recorded"],
];

export function undoPage(_, signal) {
  const [agent, since, until, clock] = [nameInput(), timeInput(null), timeInput(null), choice(CLOCKS, "said", {})];
  const settled = region(signal, verdicts);
  const fields = [
    h("div.pair", field("Agent", agent), field("The period goes by", clock)),
    h("div.pair", field("From (UTC)", since), field("Until (UTC)", until)),
  ];
  const preview = () =>
    revert(
      { agent: agent.value, since: instant(since.value), until: instant(until.value), clock: clock.value },
      settled.load,
    );
  const lead = "Takes back all that one agent sent, or all that it sent in a period.";
  return [
    heading("Undo", "Everything but an erasure can be taken back, and the undo stays on record."),
    mayRevert() && card("Revert an agent's records", form(lead, fields, "Preview", preview)),
    card("Settled items", settled.node),
  ];
}

function verdicts(signal) {
  const side = (item) => (one) =>
    h("div.marked", h("span.text", one.fact ?? `(${one.state})`), one.id === item.kept && badge("Kept", "good"));
  const again = (item) => reopen(item.id).catch((error) => toast(error.message));
  const columns = {
    Sides: (item) => item.sides.map(side(item)),
    Verdict: ({ verdict, why }) => [capital(verdict.replace("_", " ")), why && h("p.muted.text", why)],
    By: (item) => [h("div.text", item.by), h("small", when(item.settled_at))],
    Undo: (item) => item.verdict !== "discard" && button("Reopen", { class: "small", onclick: () => again(item) }),
  };
  return table(
    fromServer("settlements", {}, signal, 20),
    columns,
    empty("review", "Nothing was settled", "Verdicts will appear here."),
  );
}
