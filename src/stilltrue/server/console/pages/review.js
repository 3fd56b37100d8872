// The review queue: the open items, and the one in hand.

import { showReceipt, unfinished } from "../actions/erasing.js";
import { reopen } from "../actions/undoing.js";
import { gather, request, segment } from "../core/api.js";
import { fill, h, prose } from "../core/dom.js";
import { href, replaceAddress } from "../core/routes.js";
import { shortcuts } from "../core/shortcuts.js";
import { utc } from "../core/times.js";
import { counted } from "../core/words.js";
import { heading } from "../parts/blocks.js";
import { button } from "../parts/controls.js";
import { empty, notice, region } from "../parts/states.js";
import { clearToasts, toast } from "../parts/toast.js";
import { itemView, reasonName } from "./review-item.js";

const PAGE = 100;

export function reviewPage({ item: wanted }, signal, { setBacklog }) {
  let [most, place, justSettled] = [PAGE, 0, false];
  /** What was typed beside each item, and what became of a verdict that came too late. */
  const [drafts, news] = [new Map(), h("div", { role: "status" })];

  const queue = region(signal, async (signal) => {
    const { items, more } = await gather("reviews", {}, signal, most);
    setBacklog(items.length, more);
    if (wanted && !items.some((item) => item.id === wanted)) items.unshift(...(await farther(wanted, signal)));
    if (!items.length) {
      replaceAddress(href("review"));
      return h("div.card", empty("done", "Nothing to review", "Doubtful and quarantined memories will appear here."));
    }
    const entries = items.map((item, index) => entry(item, () => open(index)));
    const desk = h("div.desk");
    let visit;

    function open(index) {
      if (signal.aborted || !items[index] || desk.querySelector("[aria-busy]")) return;
      [place, wanted] = [index, items[index].id];
      visit?.abort();
      visit = new AbortController();
      replaceAddress(href("review", { item: wanted }));
      entries.forEach((node, its) => (node.ariaCurrent = its === index ? "true" : null));
      const hadFocus = desk.contains(document.activeElement);
      if (!justSettled) fill(news);
      if (!drafts.has(wanted)) drafts.set(wanted, {});
      fill(
        desk,
        itemView(items[index], drafts.get(wanted), settle, justSettled, AbortSignal.any([signal, visit.signal])),
      );
      justSettled = false;
      if (hadFocus || entries.includes(document.activeElement)) entries[index].focus();
      entries[index].scrollIntoView({ block: "nearest", inline: "nearest" });
    }

    shortcuts({ j: () => open(place + 1), k: () => open(place - 1) }, signal);
    const found = items.findIndex((item) => item.id === wanted);
    open(found >= 0 ? found : Math.min(place, items.length - 1));
    const further = more && button("Show more", { onclick: () => ((most *= 2), queue.load()) });
    const total = h("h2", more ? `The oldest ${counted(items.length, "item")}` : counted(items.length, "open item"));
    const list = h(
      "ul",
      entries.map((node) => h("li", node)),
      further && h("li.more", further),
    );
    const head = h("div.card-head", total, h("span.row", { "aria-hidden": "true" }, h("kbd", "J"), h("kbd", "K")));
    return h("div.review", h("section.card.queue", { "aria-label": "Queue" }, head, list), desk);
  });

  /** Throws if the item is still open. The queue is read again, since one verdict can close or raise other items. */
  async function settle(item, verdict, done, closeDialog) {
    let receipt, late;
    wanted = null;
    try {
      const body = { ...verdict, sides: item.memories, expected_position: item.position };
      ({ receipt } = await request("POST", `reviews/${segment(item.id)}/settle`, { body }));
    } catch (error) {
      if (error.status !== 404) wanted = item.id;
      if (error.status === 404) late = prose(error.message);
      else if (error.status === 409) late = "That item has changed, so nothing was settled. Look at it again.";
      else [receipt, wanted] = [unfinished(error), null];
    }
    closeDialog?.();
    fill(news, late && notice("warn", late));
    if (late) clearToasts();
    else toast(done, !receipt && (() => reopen(item.id)));
    justSettled = true;
    if (!signal.aborted) await queue.load();
    if (receipt) showReceipt(receipt);
  }

  const past = h("a", { href: href("undo") }, "Settled items");
  return [heading("Review", "What the ledger would not decide alone, oldest first.", past), news, queue.node];
}

/** An item that a link names, from beyond the part of the queue that is loaded. */
async function farther(id, signal) {
  try {
    return [await request("GET", `reviews/${segment(id)}`, { signal })];
  } catch (error) {
    if (error.status !== 404) throw error;
    toast("That item is no longer open.");
    return [];
  }
}

function entry(item, onclick) {
  const [{ subject, fact }] = item.sides;
  return h(
    "button.entry",
    { type: "button", onclick, title: `Raised ${utc(item.flagged_at)}` },
    h("span.entry-head", h("strong.text", subject ?? "No subject"), h("span.badge.warn", reasonName(item.reason))),
    h("span.muted.entry-fact", fact ?? item.explanation),
  );
}
