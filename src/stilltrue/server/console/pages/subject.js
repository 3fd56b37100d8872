// One subject on both clocks: its timeline, and the same memories as a table.

import { remember } from "../actions/changing.js";
import { erase } from "../actions/erasing.js";
import { gather, request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { go, href, replaceAddress } from "../core/routes.js";
import { may } from "../core/session.js";
import { shortcuts } from "../core/shortcuts.js";
import { TIME_FORM, instant, stretch, utc } from "../core/times.js";
import { capital, counted, mentions, number } from "../core/words.js";
import { badge, card, heading, trail } from "../parts/blocks.js";
import { button, choice, searchBox } from "../parts/controls.js";
import { fromArray, fromServer, table } from "../parts/listing.js";
import { attributeName, factLink, stateBadge } from "../parts/memories.js";
import { empty, notice, region } from "../parts/states.js";
import { timeline } from "../timeline/timeline.js";

const DRAWN_UNASKED = 5000;
const SETTLE_MS = 150;

export function subjectPage({ scope, subject, valid, known, filter = "", all = "", from, to }, signal) {
  if (!scope || !subject) return empty("search", "This address names no subject", "Choose one under Subjects.");
  if ([valid, known].some((time) => time && !instant(time)))
    return empty("clock", "This address holds a bad time", TIME_FORM);
  const place = { scope, subject };
  const clocks = { valid: instant(valid), known: instant(known) };
  const view = { filter, all, from: instant(from), to: instant(to) };
  let most = DRAWN_UNASKED;
  const body = region(signal, async (signal) => {
    const [whole, learnt] = await Promise.all([
      gather("history", place, signal, most),
      request("GET", "moments", { query: place, signal }),
    ]);
    if (!whole.items.length)
      return empty("search", "No memories of this subject", "It has none, or none that your key may see.");
    const everything = button("Draw them all", { onclick: () => ((most = Infinity), body.load()) });
    const partial =
      whole.more && notice("warn", `Only the earliest ${number(most)} memories are drawn and filtered. `, everything);
    return h("div.stack", partial, explorer({ place, clocks, view, whole, learnt: learnt.items, most }, signal));
  });
  const onclick = () => erase(place, () => go(href("subjects"), { replace: true }));
  return [
    trail(["Subjects", href("subjects")], [capital(scope), href("subjects", { scope })]),
    heading(
      subject,
      null,
      may("write") && button("Add a memory", { icon: "add", onclick: () => remember(place) }),
      may("erase") && button("Erase subject", { icon: "erasure", class: "danger", onclick }),
    ),
    body.node,
  ];
}

/** `clocks` and `view` are what the address keeps. */
function explorer({ place, clocks, view, whole, learnt, most }, signal) {
  const query = () => ({ ...place, valid_at: clocks.valid, known_at: clocks.known });
  let timer;
  const wanted = (memory) => mentions(view.filter, memory.fact, memory.attribute);
  const keep = () => replaceAddress(href("subject", { ...place, ...clocks, ...view }));
  const zoomed = (span) => (Object.assign(view, span), keep());
  const picture = timeline({ history: whole.items, learnt, clocks, view, moved, zoomed }, signal);
  // A link may be followed before a clock has settled.
  addEventListener("click", keep, { capture: true, signal });
  const summary = h("p.summary", { role: "status" });

  // The last history is kept, since only the known clock changes it.
  let believed = { known: null, items: whole.items };
  const lanes = region(signal, async (signal) => {
    const { known } = clocks;
    if (believed.known !== known) {
      believed = { known, ...(known ? await gather("history", { ...place, known_at: known }, signal, most) : whole) };
    }
    return picture.lanes(believed.items.filter(wanted), known, view.filter);
  });
  const rows = region(signal, async (signal) => {
    const { filter, all } = view;
    const [path, asked] = [all ? "history" : "memories", { ...clocks }];
    const found = filter && (await gather(path, query(), signal, most)).items.filter(wanted);
    const drawn = await memoryTable(found ? fromArray(found) : fromServer(path, query(), signal), asked, filter);
    fill(summary, question(asked, all), found && ` ${counted(found.length, "matches", "match")} the filter.`);
    return drawn;
  });

  function moved() {
    lanes.node.ariaBusy = believed.known === clocks.known ? null : "true";
    rows.node.ariaBusy = "true";
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (signal.aborted) return;
      keep();
      lanes.load();
      rows.load();
    }, SETTLE_MS);
  }

  shortcuts(picture.keys, signal);
  const search = searchBox("Filter memories", view.filter, (text) => ((view.filter = text), moved()), signal);
  const which = choice(
    [
      ["", "That hold"],
      ["all", "Whole history"],
    ],
    view.all,
    {
      "aria-label": "Which memories",
      onchange: () => ((view.all = which.value), keep(), rows.load()),
    },
  );
  return [picture.around(lanes.node, search), card("Memories", [summary, rows.node], which)];
}

function question({ valid, known }, all) {
  const as = known ? `as the ledger knew it on ${utc(known)}` : "by all that is known now";
  if (all) return `Every memory, ${as}.`;
  return valid || known ? `What was true on ${utc(valid ?? known)}, ${as}.` : "What is true now.";
}

function sources({ sources: [first, second, ...rest] }) {
  return [first, second, rest.length && `and ${number(rest.length)} more`].filter(Boolean).join(", ");
}

function memoryTable(source, { valid, known }, filter) {
  const columns = {
    Attribute: (memory) => h("span.muted.text", attributeName(memory.attribute)),
    Memory: (memory) => factLink(memory, known),
    Valid: (memory) => h("span.muted", capital(stretch(memory))),
    Source: (memory) => h("span.muted.text", sources(memory)),
    State: ({ state }) => (state === "current" && (valid || known) ? badge("Holds then", "good") : stateBadge(state)),
  };
  const none = filter
    ? empty("search", "Nothing matches the filter", "Try other words, or the whole history.")
    : empty("clock", "Nothing holds at this time", "Move a clock, or show the whole history.");
  return table(source, columns, none);
}
