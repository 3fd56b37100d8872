// Correcting a memory, recording that the world changed, and ending it. Each is one record.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, memoryHref } from "../core/routes.js";
import { instant } from "../core/times.js";
import { sentence } from "../core/words.js";
import { field, textInput, timeInput } from "../parts/controls.js";
import { formDialog } from "../parts/dialog.js";
import { toast } from "../parts/toast.js";

const ID_LETTERS = "abcdefghijkmnopqrstuvwxyz";

export function correct(memory) {
  const fact = h("textarea", { rows: 3, required: true }, memory.fact);
  const [from, until] = [timeInput(null), timeInput(null)];
  const evidence = textInput({ placeholder: "https://" });
  const replacement = h(
    "fieldset",
    field("What is true", fact),
    h(
      "div.pair",
      field("From (UTC)", from, "Only if the start was wrong."),
      field("Until (UTC)", until, "Only if the end was wrong."),
    ),
    field("Evidence", evidence),
  );
  const withdraw = h("input", { type: "checkbox", onchange: () => (replacement.disabled = withdraw.checked) });
  ask(memory, {
    title: "Correct this memory",
    lead: "A correction says that it was never true. The mistake stays on record, and is no longer served.",
    fields: [replacement, h("label.check", withdraw, "Withdraw it, and put nothing in its place")],
    verb: "Correct",
    done: "Corrected.",
    record() {
      if (withdraw.checked) return { type: "corrected" };
      const fields = {
        fact: stated(fact) === memory.fact.replaceAll("\r\n", "\n") ? null : stated(fact),
        valid_from: instant(from.value),
        valid_until: instant(until.value),
        evidence: evidence.value.trim(),
      };
      if (fields.valid_until && fields.valid_until <= (fields.valid_from || instant(memory.valid_from))) {
        throw new Error("It would end before it begins. If it never held, withdraw it.");
      }
      // With no field, the ledger would take the record for a withdrawal.
      if (!Object.values(fields).some(Boolean)) throw new Error("Nothing was changed. Edit a field, or withdraw it.");
      return { type: "corrected", ...fields };
    },
  });
}

export function supersede(memory) {
  const fact = h("textarea", { rows: 3, required: true }, memory.fact);
  const from = timeInput(null, { placeholder: "Now" });
  const boundary = memory.boundary && textInput({ value: memory.boundary, required: true });
  ask(memory, {
    title: "Record a change",
    lead: "A change says that this was true, and that something else is true from a later time.",
    fields: [
      field("What is true now", fact),
      boundary && field("Boundary", boundary),
      field("From (UTC)", from, "Such as 2025-07-01, or 2025-07-01 14:30."),
    ],
    verb: "Record the change",
    done: "The change is recorded.",
    record() {
      if (stated(fact) === memory.fact) throw new Error("Nothing was changed. Write what is true now.");
      if (memory.state === "future" && !instant(from.value)) throw new Error("This memory has not begun. Give a time.");
      return { type: "superseded", fact: stated(fact), boundary: boundary?.value, valid_from: after(memory, from) };
    },
  });
}

export function expire(memory) {
  const until = timeInput(null, { placeholder: "Now" });
  ask(memory, {
    title: "Expire this memory",
    lead: "It stops holding, and stays in the history. What it replaced does not come back.",
    fields: field("Ends at (UTC)", until, "Such as 2025-07-01, or 2025-07-01 14:30."),
    verb: "Expire",
    done: "Its end is recorded.",
    record: () => ({ type: "expired", valid_until: after(memory, until) }),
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

function ask(memory, { title, lead, fields, verb, done, record }) {
  const reason = textInput();
  // The same record keeps the same id, so sending it again after a lost answer stores it once.
  const ids = new Map();
  async function send(close) {
    const body = { ...record(), target: memory.id, expected_position: memory.position, reason: reason.value.trim() };
    const text = JSON.stringify(body);
    if (!ids.has(text)) ids.set(text, recordId());
    const result = await request("POST", "records", { body: { ...body, id: ids.get(text) } });
    close();
    toast(outcome(result, done));
    // The answer to a record sent twice does not name its memory.
    const replaces = result.status === "duplicate" && "fact" in body;
    go(memoryHref(result.memory ?? (replaces ? result.id : memory.id)));
  }
  const quoted = h("blockquote.text", memory.fact);
  formDialog({ title, verb, send, fields: [h("p.muted", lead), quoted, fields, field("Reason", reason)] });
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
