// Taking back records, after a look at what that would change, and taking back a verdict.

import { request, segment } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, href } from "../core/routes.js";
import { counted } from "../core/words.js";
import { field, textInput } from "../parts/controls.js";
import { formDialog } from "../parts/dialog.js";
import { fromArray, listing } from "../parts/listing.js";
import { stateBadge } from "../parts/memories.js";
import { notice, region } from "../parts/states.js";
import { toast } from "../parts/toast.js";

/** `target` is `{ ids }`, or `{ agent }` and a period. What is reverted is what the preview listed, and no later record. */
export function revert(target, reverted) {
  const life = new AbortController();
  const reason = textInput();
  let ids = null;
  const preview = region(life.signal, async (signal) => {
    const found = await request("POST", "reverts", { body: { ...target, dry_run: true }, signal });
    ids = found.records;
    return previewOf(found);
  });
  async function send(close) {
    if (!ids?.length) throw new Error(ids ? "There is nothing to revert." : "The preview has not loaded.");
    const done = await request("POST", "reverts", { body: { ids: target.ids ?? ids, reason: reason.value.trim() } });
    close();
    toast(`${counted(done.records.length, "record")} reverted.`, done.id && (() => takeBack(done.id, location.hash)));
    reverted(done);
  }
  const lead = h("p.muted", "The history becomes what it would be had these records never been sent.");
  const { node } = formDialog({
    title: "Revert",
    fields: [lead, preview.node, field("Reason", reason)],
    verb: "Revert",
    send,
  });
  node.addEventListener("close", () => life.abort());
}

/** Reverts one record, or one revert, at once, and then shows `address`. */
export async function takeBack(id, address) {
  await request("POST", "reverts", { body: { ids: [id] } });
  toast("Undone.");
  go(address, { replace: true });
}

export async function reopen(item) {
  await request("POST", `reviews/${segment(item)}/reopen`, { body: {} });
  toast("The verdict is undone, and the item is open again.");
  go(href("review", { item }));
}

async function previewOf({ records, memories, waiting }) {
  const row = ({ before, after }) =>
    h(
      "li",
      h("div", h("div.text", (after ?? before).fact), h("small.text", (after ?? before).subject)),
      h("span.row", before ? stateBadge(before.state) : "Absent", "→", after ? stateBadge(after.state) : "Gone"),
    );
  const frame = (body) => h("div.doomed", { tabindex: 0, role: "group", "aria-label": "Memories that change" }, body);
  return h(
    "div.stack.tight",
    h("h3", `${counted(records.length, "record")} will be reverted`),
    await listing(fromArray(memories, 200), { body: h("ul"), row, frame, none: h("p.muted", "No memory changes.") }),
    waiting.length > 0 && notice("warn", `${counted(waiting.length, "later change")} will lose their target.`),
  );
}
