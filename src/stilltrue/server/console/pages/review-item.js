// One review item: its sides next to each other, and a key for each verdict.

import { fill, h } from "../core/dom.js";
import { memoryHref } from "../core/routes.js";
import { may } from "../core/session.js";
import { shortcuts } from "../core/shortcuts.js";
import { stretch } from "../core/times.js";
import { capital, sentence } from "../core/words.js";
import { particulars, when } from "../parts/blocks.js";
import { button, field, textInput } from "../parts/controls.js";
import { formDialog } from "../parts/dialog.js";
import { attributeName, evidence, limits, metadata, stateBadge } from "../parts/memories.js";
import { notice, refusal } from "../parts/states.js";

const REASONS = {
  link: "Bad link",
  source: "Lost source",
  story: "Too long",
  forget: "Asked to forget",
  unread: "Not read",
};
const PAUSE_MS = 500;

export const reasonName = (reason) => REASONS[reason] ?? capital(reason);

/** With `pause`, it takes no verdict for a moment, so that a double press cannot settle an item that nobody has read. */
export function itemView(item, draft, settle, pause, signal) {
  const { sides, verdicts } = item;
  const [keys, buttons, trouble] = [{}, [], h("div")];
  const kept = (name, attributes) =>
    textInput({ value: draft[name], oninput: ({ target }) => (draft[name] = target.value), ...attributes });
  const onkeydown = ({ key, isComposing }) => key === "Enter" && !isComposing && boundary.value.trim() && keys.r();
  const reason = kept("reason");
  const boundary = kept("boundary", { placeholder: "Such as: this order only", "aria-keyshortcuts": "e", onkeydown });
  const lock = (locked) => buttons.forEach((one) => (one.ariaDisabled = locked ? "true" : null));
  const send = (verdict, done, close) => settle(item, { ...verdict, reason: reason.value.trim() }, done, close);

  function offer(label, key, act, tone) {
    const node = button(label, { key, class: tone, onclick: () => node.ariaDisabled || act(node) });
    if (key) keys[key] = () => node.click();
    buttons.push(node);
    return node;
  }

  const decide = (verdict, done) => async (node) => {
    lock(true);
    node.ariaBusy = "true";
    try {
      await send(verdict(), done);
    } catch (error) {
      fill(trouble, refusal(error.message));
      lock(false);
    }
    node.ariaBusy = null;
  };

  function keep(side, index) {
    if (!verdicts.includes("keep") || side.state === "corrected") return null;
    const chosen = decide(() => ({ verdict: "keep", keep: side.id }), "Settled: kept.");
    return offer("Keep this", index < 9 ? String(index + 1) : null, chosen, "primary");
  }

  const discard = () =>
    formDialog({
      title: "Discard this record",
      fields: [notice("bad", "Discarding erases it. This cannot be undone."), h("blockquote.text", wording(sides[0]))],
      verb: "Discard for good",
      danger: true,
      send: (close) => send({ verdict: "discard" }, "Settled: discarded.", close),
    });
  const both = sides.length > 2 ? "all" : "both";
  const release = () => ({ verdict: "release", boundary: boundary.value.trim(), replace: Boolean(item.replaces) });
  const same = item.reason === "synonym" ? "Same attribute" : "They are the same";
  const offers = {
    keep_both: () =>
      offer(
        `Keep ${both}`,
        "b",
        decide(() => ({ verdict: "keep_both" }), `Settled: ${both} kept.`),
      ),
    same: () =>
      offer(
        same,
        "s",
        decide(() => ({ verdict: "same" }), "Settled: merged."),
      ),
    release: () => offer("Release", "r", decide(release, "Settled: released."), "primary"),
    dismiss: () =>
      offer(
        "Leave it ended",
        "x",
        decide(() => ({ verdict: "dismiss" }), "Settled: left ended."),
      ),
    discard: () => offer("Discard", "d", discard, "danger"),
  };
  const bounded = verdicts.includes("release") && (sides[0].fact || sides[0].type === "promoted");
  if (bounded) keys.e = () => boundary.focus();
  const node = h(
    "section.card.item",
    { "aria-label": "Item" },
    h(
      "div.item-head",
      h("h2.text", sentence(item.explanation)),
      h("p.muted", `${reasonName(item.reason)}, raised `, when(item.flagged_at)),
    ),
    h(
      "div.sides",
      sides.map((side, index) => sideView(side, sides, keep(side, index))),
      item.context.map((side) =>
        sideView(side, [], null, side.id === item.replaces ? "It would replace: " : "Related: "),
      ),
    ),
    h(
      "div.verdicts",
      sides.length > 1 &&
        h("p.hint", "Keeping one side closes any that began before it, and withdraws the others as never true."),
      trouble,
      h(
        "div.verdict-row",
        bounded &&
          field(["Boundary, to release it as an exception ", h("kbd", { "aria-hidden": "true" }, "E")], boundary),
        field("Reason (optional)", reason),
        h(
          "div.row",
          verdicts.map((verdict) => offers[verdict]?.()),
        ),
      ),
    ),
  );
  shortcuts(keys, signal);
  lock(pause);
  if (pause) setTimeout(() => lock(false), PAUSE_MS);
  return node;
}

function wording({ fact, type, state, target }) {
  if (["erased", "purged"].includes(state)) return `Its content was ${state}.`;
  return fact ?? `A record of type ${type}${target ? `, about ${target}` : ""}.`;
}

function sideView(side, sides, action, background = null) {
  const place = [side.subject, side.attribute && attributeName(side.attribute)].filter(Boolean).join(" · ");
  const linked = may("read") && side.memory && side.fact;
  return h(
    "article.side",
    { class: background ? "background" : null },
    h("div.entry-head", h("span.muted.text", background, place), stateBadge(side.state)),
    h(
      "p.side-fact.text",
      contrasted(
        wording(side),
        sides.filter((other) => other !== side && other.fact),
      ),
    ),
    limits(side),
    particulars({
      Valid: side.valid_from && capital(stretch(side)),
      Said: when(side.time),
      "Said again": side.restated && restatement(side.restated),
      Agent: side.agent,
      Source: side.source,
      Kind: side.kind && capital(side.kind),
      Evidence: evidence(side.details.evidence),
      Rationale: side.details.rationale,
      Reason: side.details.reason,
      Replaces: side.details.supersedes,
      "Replaced by": side.details.superseded_by,
      Metadata: metadata(side.details.metadata),
      Id: linked ? h("a", { href: memoryHref(side.memory) }, side.id) : side.id,
    }),
    action,
  );
}

function restatement({ fact, time, agent, source }) {
  return [h("strong", when(time)), h("div", fact), h("small", [agent, source].filter(Boolean).join(" · "))];
}

/** Marks each run of words that some other side lacks. */
function contrasted(text, others) {
  const plain = (word) => word.toLowerCase().replace(/[.,;:!?]$/, "");
  const theirs = others.slice(0, 9).map((other) => new Set(other.fact.split(/\s+/).map(plain)));
  const runs = [];
  for (const [, space, word] of text.matchAll(/(\s*)(\S+)/g)) {
    const own = theirs.some((words) => !words.has(plain(word)));
    if (runs.at(-1)?.own === own) runs.at(-1).text += space + word;
    else runs.push({ own, space, text: word });
  }
  return runs.map((run) => [run.space, run.own ? h("mark", run.text) : run.text]);
}
