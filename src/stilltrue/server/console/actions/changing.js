// Adding a memory, correcting it, recording that the world changed, and ending it. Each is one record.

import { request, segment } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, memoryHref } from "../core/routes.js";
import { mayRevert } from "../core/session.js";
import { instant } from "../core/times.js";
import { sentence } from "../core/words.js";
import { choice, field, nameInput, textInput, timeInput } from "../parts/controls.js";
import { formDialog } from "../parts/dialog.js";
import { scopeOptions } from "../parts/memories.js";
import { notice } from "../parts/states.js";
import { toast } from "../parts/toast.js";
import { takeBack } from "./undoing.js";

const ID_LETTERS = "abcdefghijkmnopqrstuvwxyz";

export function remember(place = {}) {
  const [scope, subject] = [choice(scopeOptions(), place.scope, {}), nameInput({ value: place.subject })];
  const [attribute, from] = [
    textInput({ placeholder: "Such as: monthly budget" }),
    timeInput(null, { placeholder: "Now" }),
  ];
  const fact = h("textarea", { rows: 3, required: true });
  const grounds = groundsFields();
  const store = storing("The memory is added.");
  formDialog({
    title: "Add a memory",
    verb: "Add",
    fields: [
      h("div.pair", field("Subject", subject), field("Scope", scope)),
      field("What is true", fact),
      h(
        "div.pair",
        field("Attribute", attribute, "It replaces this attribute's earlier value."),
        field("From (UTC)", from),
      ),
      grounds.node,
    ],
    send: (close) => {
      const where = { scope: scope.value, subject: subject.value, attribute: attribute.value.trim() };
      return store({ ...where, fact: stated(fact), valid_from: instant(from.value), ...grounds.given() }, close);
    },
  });
}

/** `earlier` is the memory that this one closed, if any. */
export function correct(memory, earlier) {
  const fact = h("textarea", { rows: 3, required: true }, memory.fact);
  const [from, until] = [timeInput(null), timeInput(null)];
  const grounds = groundsFields();
  const replacement = h(
    "fieldset",
    field("What is true", fact),
    h(
      "div.pair",
      field("From (UTC)", from, "Only if the start was wrong."),
      field("Until (UTC)", until, "Only if the end was wrong."),
    ),
    grounds.node,
  );
  const revival = h(
    "div",
    { hidden: true },
    earlier && notice("warn", "What it replaced holds again: ", h("q.text", earlier.fact)),
  );
  const onchange = () => (revival.hidden = !(replacement.disabled = withdraw.checked));
  const withdraw = h("input", { type: "checkbox", onchange });
  ask(memory, {
    title: "Correct this memory",
    lead: "A correction says that it was never true. The mistake stays on record, and is no longer served.",
    fields: [replacement, h("label.check", withdraw, "Withdraw it, and put nothing in its place"), revival],
    verb: "Correct",
    done: "Corrected.",
    record() {
      if (withdraw.checked) return { type: "corrected" };
      const fields = {
        fact: stated(fact) === memory.fact.replaceAll("\r\n", "\n") ? null : stated(fact),
        valid_from: instant(from.value),
        valid_until: instant(until.value),
        evidence: grounds.given().evidence,
      };
      if (fields.valid_until && fields.valid_until <= (fields.valid_from || instant(memory.valid_from))) {
        throw new Error("It would end before it begins. If it never held, withdraw it.");
      }
      // With no field, the ledger would take the record for a withdrawal.
      if (!Object.values(fields).some(Boolean)) throw new Error("Nothing was changed. Edit a field, or withdraw it.");
      return { type: "corrected", ...fields, ...grounds.given() };
    },
  });
}

export function supersede(memory) {
  const fact = h("textarea", { rows: 3, required: true }, memory.fact);
  const from = timeInput(null, { placeholder: "Now" });
  const boundary = memory.boundary && textInput({ value: memory.boundary, required: true });
  const grounds = groundsFields();
  ask(memory, {
    title: "Record a change",
    lead: "A change says that this was true, and that something else is true from a later time.",
    fields: [
      field("What is true now", fact),
      boundary && field("Boundary", boundary),
      field("From (UTC)", from, "Such as 2025-07-01, or 2025-07-01 14:30."),
      grounds.node,
    ],
    verb: "Record the change",
    done: "The change is recorded.",
    record() {
      if (stated(fact) === memory.fact) throw new Error("Nothing was changed. Write what is true now.");
      if (memory.state === "future" && !instant(from.value)) throw new Error("This memory has not begun. Give a time.");
      const change = { fact: stated(fact), boundary: boundary?.value, valid_from: after(memory, from) };
      return { type: "superseded", ...change, ...grounds.given() };
    },
  });
}

export function expire(memory) {
  const until = timeInput(null, { placeholder: "Now" });
  const grounds = groundsFields();
  ask(memory, {
    title: "Expire this memory",
    lead: "It stops holding, and stays in the history. What it replaced does not come back.",
    fields: [field("Ends at (UTC)", until, "Such as 2025-07-01, or 2025-07-01 14:30."), grounds.node],
    verb: "Expire",
    done: "Its end is recorded.",
    record: () => ({ type: "expired", valid_until: after(memory, until), ...grounds.given() }),
  });
}

function stated(input) {
  if (!input.value.trim()) throw new Error("The fact is empty. Write what is true.");
  return input.value.trim();
}

function after(memory, input) {
  const time = instant(input.value);
  if (time && time <= instant(memory.valid_from)) {
    throw new Error("That is not after this memory begins. If it never held, correct it instead.");
  }
  return time;
}

function groundsFields() {
  const [source, evidence] = [
    textInput({ placeholder: "Such as: call on 3 June" }),
    textInput({ placeholder: "https://" }),
  ];
  return {
    node: h("div.pair", field("Source", source), field("Evidence", evidence)),
    given: () => ({ source: source.value.trim(), evidence: evidence.value.trim() }),
  };
}

/** Gives the function that sends a dialog's record, which changes `memory` if there is one. */
function storing(done, memory) {
  // The same record keeps the same id, so sending it again after a lost answer stores it once.
  const ids = new Map();
  return async (body, close) => {
    const [text, origin] = [JSON.stringify(body), location.hash];
    if (!ids.has(text)) ids.set(text, recordId());
    const result = await request("POST", "records", { body: { ...body, id: ids.get(text) } });
    close();
    toast(outcome(result, done), mayRevert() && (() => takeBack(result.id, origin)));
    // The answer to a record sent twice does not name its memory.
    const shown = result.memory ?? (result.status === "duplicate" && body.fact ? result.id : memory?.id);
    go(shown ? memoryHref(shown) : origin);
  };
}

function ask(memory, { title, lead, fields, verb, done, record }) {
  const [reason, store] = [textInput(), storing(done, memory)];
  let seen = memory.position;
  async function send(close) {
    try {
      await store({ ...record(), target: memory.id, expected_position: seen, reason: reason.value.trim() }, close);
    } catch (error) {
      if (error.status !== 409) throw error;
      const now = await request("GET", `why/${segment(memory.id)}`);
      const since = now.steps.filter((step) => step.position > seen).map(deed);
      seen = now.memory.position;
      const what = since.join(" ") || "This memory has moved since you opened it.";
      throw new Error(`${what} Nothing of yours was stored. If it still applies, send it again.`);
    }
  }
  const quoted = h("blockquote.text", memory.fact);
  formDialog({ title, verb, send, fields: [h("p.muted", lead), quoted, fields, field("Reason", reason)] });
}

function deed({ agent, bearing, fact }) {
  const did = bearing === "referred" ? "referred to" : bearing;
  return `Meanwhile, ${agent ?? "someone"} ${did} this memory${fact ? `: “${fact}”` : ""}.`;
}

function outcome({ status, reason }, done) {
  if (status === "quarantined") return `Held for review, and not served until it is released. ${sentence(reason)}`;
  if (status === "applied" && reason) return `Stored. ${sentence(reason)}`;
  if (status === "flagged") return `${done} It raised a review item.`;
  return status === "waiting" ? "Stored, and waiting for its target." : done;
}

function recordId() {
  const letters = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => ID_LETTERS[byte % ID_LETTERS.length]);
  return `console-${letters.join("")}`;
}
