// Every subject with a glimpse of what holds, and search over names and facts.

import { remember } from "../actions/changing.js";
import { request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { href, replaceAddress, subjectHref } from "../core/routes.js";
import { may } from "../core/session.js";
import { stretch } from "../core/times.js";
import { capital, number } from "../core/words.js";
import { badge, card, heading, when } from "../parts/blocks.js";
import { button, choice, searchBox } from "../parts/controls.js";
import { fromArray, fromServer, listing, table } from "../parts/listing.js";
import { attributeName, factLink, limits, scopeOptions, stateBadge } from "../parts/memories.js";
import { empty, region } from "../parts/states.js";

const [GLIMPSE, CARDS] = [3, 24];
const [FEW_MATCHES, MOST_MATCHES] = [10, 1000];

export function subjectsPage({ search = "", scope = "", past = "" }, signal) {
  let limit = FEW_MATCHES;
  const subjects = region(signal, (signal) =>
    listing(fromServer("subjects", { search, scope }, signal, CARDS), {
      body: h("ul.subjects", { "aria-label": "Subjects" }),
      row: (subject) => subjectCard(subject, signal),
      none: search ? h("p.muted", "No subject has that in its name.") : noSubjects(scope),
    }),
  );
  const matches = region(signal, async (signal) => {
    if (!search) return null;
    const { items } = await request("POST", "recall", { body: { question: search, scope, limit }, signal });
    const further = button("Show more", {
      onclick: () => ((limit = Math.min(limit * 5, MOST_MATCHES)), matches.load()),
    });
    const foot = h(
      "div.more",
      h("span.muted", `The best ${number(limit)} are shown.`),
      limit < MOST_MATCHES && further,
    );
    return card("Best matching memories", [await matchTable(items), items.length === limit && foot]);
  });

  const history = region(signal, async (signal) => {
    if (!search) return null;
    if (!past) return button("Search past facts too", { icon: "clock", onclick: () => refine({ past: "1" }) });
    return card("In the whole history", await pastTable(fromServer("history", { search, scope }, signal, 20)));
  });

  function refine(change) {
    ({ search, scope, past } = { search, scope, past, ...change });
    limit = FEW_MATCHES;
    replaceAddress(href("subjects", { search, scope, past }));
    for (const part of [subjects, matches, history]) part.load();
  }

  const scopes = scopeOptions("All scopes");
  const add = may("write") && button("Add a memory", { icon: "add", onclick: () => remember({ scope }) });
  const tools = h(
    "div.toolbar",
    searchBox("Search subjects and memories", search, (text) => refine({ search: text }), signal),
    choice(scopes, scope, { "aria-label": "Scope", onchange: (event) => refine({ scope: event.target.value }) }),
  );
  return [
    heading("Subjects", "What your agents believe now, by whom or what it is about.", add),
    tools,
    subjects.node,
    matches.node,
    history.node,
  ];
}

function noSubjects(scope) {
  if (scope) return empty("subjects", "No subjects in this scope", "Choose another scope.");
  const how = ["They appear as agents write them. To load a file, run ", h("code", "stilltrue ingest FILE"), "."];
  return empty("subjects", "No memories yet", how);
}

function subjectCard(subject, signal) {
  const glimpse = h(
    "div.glimpse",
    subject.current ? h("div.skeleton", h("i"), h("i")) : h("p.muted", "Nothing holds now."),
  );
  const line = (memory) =>
    h("div", h("small.text", attributeName(memory.attribute)), h("p.text", memory.fact), limits(memory));
  const others = subject.current > GLIMPSE && h("small", `and ${number(subject.current - GLIMPSE)} more`);
  // One request to a card, so only for those that come into view.
  const watcher = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      watcher.disconnect();
      request("GET", "memories", {
        query: { scope: subject.scope, subject: subject.subject, limit: GLIMPSE },
        signal,
      }).then(
        ({ items }) => fill(glimpse, items.map(line), others),
        () => signal.aborted || fill(glimpse, h("p.muted", "Its memories could not be loaded. Open it to try again.")),
      );
    },
    { rootMargin: "400px" },
  );
  if (subject.current) watcher.observe(glimpse);
  signal.addEventListener("abort", () => watcher.disconnect());
  return h(
    "li.card.subject",
    h(
      "div.subject-head",
      h(`span.initial.${subject.scope}`, { "aria-hidden": "true" }, [...subject.subject][0].toUpperCase()),
      h(
        "div",
        h("h2", h("a.text", { href: subjectHref(subject) }, subject.subject)),
        h("small", capital(subject.scope)),
      ),
      subject.disputed > 0 && badge(`${number(subject.disputed)} in review`, "warn"),
    ),
    glimpse,
    h(
      "div.subject-foot",
      h("span", `${number(subject.current)} of ${number(subject.remembered)} current`),
      h("span", "Latest ", when(subject.recorded_at)),
    ),
  );
}

function matchTable(memories) {
  const columns = {
    Memory: (memory) => factLink(memory),
    Subject: (memory) => h("a.text", { href: subjectHref(memory) }, memory.subject),
    Attribute: (memory) => h("span.muted.text", attributeName(memory.attribute)),
    Since: (memory) => when(memory.valid_from),
  };
  return table(
    fromArray(memories, MOST_MATCHES),
    columns,
    empty("search", "No current memory matches", "Try other words."),
  );
}

function pastTable(source) {
  const columns = {
    Memory: (memory) => factLink(memory),
    Subject: (memory) => h("a.text", { href: subjectHref(memory) }, memory.subject),
    Valid: (memory) => h("span.muted", capital(stretch(memory))),
    State: ({ state }) => stateBadge(state),
  };
  return table(source, columns, empty("search", "No memory has ever had these words", "Try fewer."));
}
