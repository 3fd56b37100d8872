// Erasure: what it would take, a typed confirmation, and the receipt.

import { request } from "../core/api.js";
import { download, h } from "../core/dom.js";
import { capital, counted } from "../core/words.js";
import { badge, particulars, when } from "../parts/blocks.js";
import { button, field, textInput } from "../parts/controls.js";
import { dialog, formDialog } from "../parts/dialog.js";
import { fromArray, listing } from "../parts/listing.js";
import { notice, region } from "../parts/states.js";

const BESIDES = {
  trimmed: "kept, less what was inherited or quoted",
  flagged: "kept and sent to review, being derived from what is erased",
  mentions: "kept, although the name or the fact is in the text",
  servings: "of what a thread was told, which lose their question or thread",
  remarks: "of rejects and verdicts, which lose who and why",
  keys: "of access keys, which stop working or lose a subject",
};

/** `target` is `{ id }`, or `{ subject }` and perhaps `scope`. `erased` is called before the receipt is shown. */
export function erase(target, erased) {
  const life = new AbortController();
  const look = (signal) => request("POST", "erasures/preview", { body: target, signal });
  const doomed = (preview) =>
    preview.records
      .map((record) => record.id)
      .sort()
      .join("\n");
  const reason = textInput();
  const word = textInput({
    required: true,
    pattern: "\\s*[Ee]rase\\s*",
    title: "The word erase",
    autocapitalize: "none",
  });
  let seen = null;
  const preview = region(life.signal, async (signal) => {
    seen = null;
    const found = await look(signal);
    seen = doomed(found);
    return previewOf(found);
  });

  let attempted = false;
  async function send(close) {
    if (seen === null) throw new Error("The preview has not loaded, so nothing was erased.");
    // After a lost answer the records may be gone already, and the same call then only confirms it.
    const now = doomed(await look());
    if (now !== seen && !(attempted && !now)) {
      word.value = "";
      await preview.load();
      throw new Error(
        "The records changed after the preview, so nothing was erased. Check the list and confirm again.",
      );
    }
    attempted = true;
    const receipt = await request("POST", "erasures", { body: { ...target, reason: reason.value.trim() } }).catch(
      unfinished,
    );
    close();
    erased();
    showReceipt(receipt, now !== seen);
  }

  const { node } = formDialog({
    title: target.id ? "Erase this memory" : "Erase this subject",
    fields: [
      notice(
        "bad",
        "This cannot be undone. The content leaves the ledger on both clocks, and no rebuild brings it back.",
      ),
      preview.node,
      h("div.pair", field("Reason", reason), field("Type “erase” to confirm", word)),
    ],
    verb: "Erase for good",
    danger: true,
    send,
  });
  node.addEventListener("close", () => life.abort());
}

/** An erasure that is recorded, but whose bytes are still in the files, fails with its receipt. */
export function unfinished(error) {
  if (!error.body?.receipt) throw error;
  return error.body.receipt;
}

async function previewOf(preview) {
  const row = ({ id, why, type, scope, subject, fact }) =>
    h(
      "li",
      h(
        "div",
        h("div.text", fact ?? `A record of type ${type}`),
        h("small.text", [id, scope, subject].filter(Boolean).join(" · ")),
      ),
      badge(capital(why)),
    );
  const frame = (body) => h("div.doomed", { tabindex: 0, role: "group", "aria-label": "Records to erase" }, body);
  const none = h("p.muted", "Nothing stored matches. Erasing a subject still turns away late records about it.");
  const list = await listing(fromArray(preview.records, 200), { body: h("ul"), row, frame, none });
  return h(
    "div.stack.tight",
    preview.holds.length > 0 &&
      notice("warn", `It will be refused while these holds stand: ${preview.holds.join(", ")}.`),
    h("h3", `${counted(preview.records.length, "record")} will be erased`),
    list,
    besides(preview),
  );
}

function besides(outcome) {
  const listed = ([name, fate]) =>
    outcome[name]?.length > 0 &&
    h(
      "details",
      h("summary", `${counted(outcome[name].length, "record")} ${fate}`),
      h("code.text", outcome[name].join(", ")),
    );
  return Object.entries(BESIDES).map(listed);
}

/** `repeated` says that an earlier attempt took the records, and that its answer was lost. */
export function showReceipt(receipt, repeated = false) {
  const outcome = repeated
    ? "The records were gone already: the earlier attempt went through, and its receipt is under Erasure. This one confirms that nothing is left."
    : `${counted(receipt.ids.length, "record")} erased.`;
  const save = () => download(`erasure-${receipt.position}.json`, `${JSON.stringify(receipt)}\n`);
  const done = button("Done", { class: "primary", onclick: () => node.close() });
  const pending =
    "The content is served to no one, but has not yet left the database's files. Erase it again, or restart the server, to finish.";
  const node = dialog(
    "Erasure receipt",
    h(
      "div.dialog-body",
      receipt.complete ? notice("good", outcome) : notice("warn", pending),
      particulars({
        "Erased at": when(receipt.erased_at),
        "Log position": receipt.position,
        Tenant: receipt.tenant,
        Records: receipt.ids.length > 0 && h("code.ids", { tabindex: 0 }, receipt.ids.join(", ")),
      }),
      besides(receipt),
      h(
        "div.stack.tight",
        h("h3", "Beyond the ledger's reach"),
        h(
          "ul.points",
          receipt.beyond_reach.map((line) => h("li", line)),
        ),
      ),
    ),
    h("div.dialog-foot", button("Download the receipt", { icon: "download", onclick: save }), done),
  );
  done.focus();
}
