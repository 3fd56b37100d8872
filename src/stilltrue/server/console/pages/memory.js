// One memory: where it came from, what came before and after it, and what can be done about it.

import { correct, expire, supersede } from "../actions/changing.js";
import { erase } from "../actions/erasing.js";
import { revert } from "../actions/undoing.js";
import { request, segment } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, href, memoryHref, subjectHref } from "../core/routes.js";
import { may, mayRevert, seesWholeTenant } from "../core/session.js";
import { shortcuts } from "../core/shortcuts.js";
import { stretch, utc } from "../core/times.js";
import { capital } from "../core/words.js";
import { badge, card, heading, particulars, trail, when } from "../parts/blocks.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { fromArray, listing, table } from "../parts/listing.js";
import { attributeName, evidence, factLink, limits, marks, metadata, stateBadge } from "../parts/memories.js";
import { empty, notice, region } from "../parts/states.js";

const HEADLINE = 120;
const BEFORE = {
  derived_from: ["Derived from", "derive"],
  supersedes: ["Changed from", "change"],
  corrects: ["Corrects", "correct"],
};
const AFTER = {
  corrected_by: ["Corrected by", "correct"],
  superseded_by: ["Changed to", "change"],
  source_of: ["Source of", "derive"],
};
const BEARINGS = {
  stated: "Stated",
  restated: "Said again",
  replaced: "Replaced",
  corrected: "Corrected",
  ended: "Ended",
  reverted: "Reverted",
  referred: "Referred to",
};

export function memoryPage({ id, known }, signal) {
  if (!id) return empty("search", "This address names no memory", "Find one under Subjects.");
  return region(signal, async (signal) => {
    const { memory, related, steps, disputes } = await request("GET", `why/${segment(id)}`, {
      query: { known_at: known },
      signal,
    });
    const timeline = subjectHref(memory, known);
    const actions = known ? [] : actionsOn(memory, related.find(({ relation }) => relation === "supersedes")?.memory);
    shortcuts(
      { t: () => go(timeline), ...Object.fromEntries(actions.map(([, { key, onclick }]) => [key, onclick])) },
      signal,
    );
    const title = h("span", memory.fact);
    title.classList.toggle("struck", memory.state === "corrected");
    title.classList.toggle("long", memory.fact.length > HEADLINE);
    const lead = [h("div.marked", stateBadge(memory.state), marks(memory), capital(stretch(memory))), limits(memory)];
    const undo = (id) =>
      revert({ ids: [id] }, ({ records }) =>
        go(records.includes(memory.id) ? timeline : memoryHref(memory.id), { replace: true }),
      );
    const row = (one) => step(one, !known && mayRevert() && undo);
    const records = await listing(fromArray(steps), { body: h("ol.steps"), row, none: null });
    return h(
      "div.stack.memory",
      trail(["Subjects", href("subjects")], [memory.subject, timeline], [attributeName(memory.attribute)]),
      heading(
        title,
        lead,
        actions.map((action) => button(...action)),
      ),
      known &&
        notice(
          "info",
          `As the ledger knew it on ${utc(known)}. `,
          h("a", { href: memoryHref(id) }, "See it as known now"),
        ),
      memory.review && !known && underReview(memory),
      card("Lineage", lineage(memory, related, known)),
      h("div.columns", card("Records", records), card("Evidence and details", details(memory))),
      disputes.length > 0 && card("Disputes", await disputeTable(disputes)),
      may("audit") &&
        seesWholeTenant() &&
        card("Who was told", region(signal, (signal) => exposure(memory, signal)).node),
    );
  }).node;
}

function actionsOn(memory, earlier) {
  const stands = may("write") && memory.state !== "corrected";
  const live = stands && ["current", "future"].includes(memory.state);
  const erased = () => go(href("subjects"), { replace: true });
  return [
    stands && ["Correct", { icon: "correct", key: "c", onclick: () => correct(memory, earlier) }],
    live && ["Record a change", { icon: "change", key: "u", onclick: () => supersede(memory) }],
    live && ["Expire", { icon: "expire", key: "x", onclick: () => expire(memory) }],
    may("erase") && [
      "Erase",
      { icon: "erasure", key: "e", class: "danger", onclick: () => erase({ id: memory.id }, erased) },
    ],
  ].filter(Boolean);
}

function underReview({ review }) {
  const link = may("review") && h("a", { href: href("review", { item: review }) }, "Open the review item");
  return notice("warn", "This memory is waiting for a person's decision. ", link);
}

function lineage(memory, related, known) {
  const column = (relations, none) => {
    const relatives = related
      .filter(({ relation }) => relation in relations)
      .map(({ relation, memory: other }) => {
        const [label, shape] = relations[relation];
        const place = other.subject !== memory.subject && h("small.text", `${other.scope} · ${other.subject}`);
        return h(
          `div.relative.${shape}`,
          h("span.relation", icon(shape), label),
          factLink(other, known),
          h("small", capital(stretch(other))),
          place,
        );
      });
    return h("div.stack.tight", relatives.length ? relatives : h("div.relative.none", none));
  };
  const itself = h(
    "div.relative.itself",
    h("span.relation", "This memory"),
    h("span.fact.text", { class: memory.state === "corrected" ? "struck" : null }, memory.fact),
    h("small", capital(stretch(memory))),
  );
  const ending = memory.state === "corrected" ? "Withdrawn, with nothing in its place" : "Nothing follows it";
  return h(
    "div.lineage",
    column(BEFORE, "Nothing came before it"),
    icon("right"),
    itself,
    icon("right"),
    column(AFTER, ending),
  );
}

function step({ id, bearing, position, time, recorded_at: recorded, agent, source, fact, reason, ruling }, undo) {
  return h(
    "li",
    { class: bearing === "corrected" ? "bad" : null },
    h(
      "div.marked",
      h("strong", bearing === "corrected" && !fact ? "Withdrawn" : BEARINGS[bearing]),
      agent && h("span.muted.text", `by ${agent}`),
      badge(`Log position ${position}`),
      undo && bearing !== "reverted" && button("Undo…", { class: "small", onclick: () => undo(id) }),
    ),
    fact && h("p.text", fact),
    particulars({ Reason: reason, Source: source, Resolved: ruling, Said: when(time), Recorded: when(recorded) }),
  );
}

function disputeTable(disputes) {
  const ending = ({ verdict, kept, by, reason, at }) =>
    h(
      "div.text",
      [capital(verdict.replace("_", " ")), kept, by && `by ${by}`, reason && `(${reason})`].filter(Boolean).join(" "),
      ", ",
      when(at),
    );
  const columns = {
    Raised: (one) => [capital(one.reason), ", ", when(one.flagged_at)],
    Against: ({ rivals }) => rivals.map((id) => h("div", h("a.text", { href: memoryHref(id) }, id))),
    Outcome: ({ verdicts }) => (verdicts.length ? verdicts.map(ending) : badge("Open", "warn")),
  };
  return table(fromArray(disputes), columns, null);
}

async function exposure({ id }, signal) {
  const { items } = await request("GET", `exposure/${segment(id)}`, { signal });
  const columns = {
    Thread: ({ thread, agent }) => [h("div.text", thread ?? "(erased)"), h("small.text", agent)],
    Asked: ({ question }) => h("span.text", question),
    Served: ({ relation, memory }) =>
      relation === "itself" ? "This memory" : h("a", { href: memoryHref(memory) }, "One derived from it"),
    When: (one) => when(one.served_at),
  };
  const none = h("p.padded.muted", "No recall or briefing that named its thread has served it.");
  return table(fromArray(items.toReversed(), 20), columns, none);
}

function details(memory) {
  const values = particulars({
    Evidence: evidence(memory.evidence) ?? h("span.muted", "None was given"),
    Rationale: memory.rationale,
    Sources: memory.sources.map((source) => h("div", source)),
    Agent: memory.agent,
    Speaker: memory.speaker,
    Thread: memory.thread,
    Scope: capital(memory.scope),
    Kind: capital(memory.kind),
    "Valid from": when(memory.valid_from),
    "Valid until": when(memory.valid_until) ?? h("span.muted", "No end"),
    Recorded: when(memory.recorded_at),
    Id: h("code", memory.id),
    Metadata: metadata(memory.metadata),
  });
  return h("div.padded", values);
}
