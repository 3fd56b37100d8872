// The frame around every page: navigation, who is signed in, and the keys that work everywhere.

import { request } from "./core/api.js";
import { fill, h } from "./core/dom.js";
import { currentRoute, go, href, replaceAddress } from "./core/routes.js";
import { may, seesWholeTenant, signOut } from "./core/session.js";
import { shortcuts } from "./core/shortcuts.js";
import { nextTheme, theme } from "./core/theme.js";
import { askPage } from "./pages/ask.js";
import { dossierPage } from "./pages/dossier.js";
import { erasurePage } from "./pages/erasure.js";
import { healthPage } from "./pages/health.js";
import { keysPage } from "./pages/keys.js";
import { memoryPage } from "./pages/memory.js";
import { policyPage } from "./pages/policy.js";
import { qualityPage } from "./pages/quality.js";
import { reviewPage } from "./pages/review.js";
import { subjectPage } from "./pages/subject.js";
import { subjectsPage } from "./pages/subjects.js";
import { undoPage } from "./pages/undo.js";
import { verificationPage } from "./pages/verification.js";
import { brand, button, iconButton } from "./parts/controls.js";
import { closeDialogs } from "./parts/dialog.js";
import { showHelp } from "./parts/help.js";
import { icon } from "./parts/icons.js";
import { empty } from "./parts/states.js";
import { toast, undoLast } from "./parts/toast.js";

const MOST_COUNTED = 99;
const reads = () => may("read");
const audits = () => may("audit") && seesWholeTenant();

// A page is a function of its parameters and a signal that aborts when it is left. Those with a `key` are in the menu.
const PAGES = new Map([
  ["subjects", { title: "Subjects", draw: subjectsPage, allowed: reads, key: "s" }],
  ["subject", { title: "Timeline", draw: subjectPage, allowed: reads, under: "subjects" }],
  ["memory", { title: "Memory", draw: memoryPage, allowed: reads, under: "subjects" }],
  ["ask", { title: "Ask", draw: askPage, allowed: reads, key: "a" }],
  ["review", { title: "Review", draw: reviewPage, allowed: () => may("review"), key: "r" }],
  ["undo", { title: "Undo", draw: undoPage, allowed: () => may("review"), key: "u" }],
  ["health", { title: "Health", draw: healthPage, allowed: audits, key: "h" }],
  ["quality", { title: "Quality", draw: qualityPage, allowed: audits, key: "q" }],
  ["verification", { title: "Verification", draw: verificationPage, allowed: () => may("audit"), key: "v" }],
  ["dossier", { title: "Dossier", draw: dossierPage, allowed: audits, key: "f" }],
  ["erasure", { title: "Erasure", draw: erasurePage, allowed: () => may("erase"), key: "e" }],
  [
    "policy",
    {
      title: "Policy",
      draw: policyPage,
      allowed: () => audits() || (reads() && may("erase") && seesWholeTenant()),
      key: "p",
    },
  ],
  ["keys", { title: "Keys", draw: keysPage, allowed: () => audits() || (may("admin") && seesWholeTenant()), key: "y" }],
]);

/** Draws the frame, and returns the function that shows the page of the current address. */
export function shell(app, key, signal) {
  const menu = [...PAGES].filter(([, page]) => page.key && page.allowed());
  const backlog = h("span.count", { hidden: true });
  const links = new Map(
    menu.map(([name, { title }]) => [
      name,
      h("a", { href: href(name) }, icon(name), title, name === "review" && backlog),
    ]),
  );
  const main = h("main", { tabindex: -1 });
  const skip = button("Skip to the page", { class: "skip", onclick: () => main.focus() });
  const help = () => showHelp(menu.map(([, page]) => page));
  const nav = h("nav", { "aria-label": "Pages" }, [...links.values()]);
  fill(app, h("div.shell", skip, h("header.sidebar", brand(), nav, account(key, help)), main));

  const jumps = menu.map(([name, page]) => [`g ${page.key}`, () => go(href(name))]);
  const search = () => {
    if (!main.querySelector("[type=search]") && reads()) go(href("subjects"));
    main.querySelector("[type=search]")?.focus();
  };
  shortcuts({ "?": help, "/": search, z: undoLast, ...Object.fromEntries(jumps) }, signal);

  let visit = new AbortController();
  signal.addEventListener("abort", () => visit.abort());
  return () => {
    visit.abort();
    visit = new AbortController();
    closeDialogs();
    if (!currentRoute().name && menu.length) replaceAddress(href(menu[0][0]));
    const { name, parameters } = currentRoute();
    const page = PAGES.get(name);
    const setBacklog = (count, more) => {
      backlog.hidden = !count;
      backlog.textContent = more || count > MOST_COUNTED ? `${MOST_COUNTED}+` : count;
    };
    for (const [its, link] of links) link.ariaCurrent = its === (page?.under ?? name) ? "page" : null;
    nav.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
    document.title = page ? `${page.title} · stilltrue` : "stilltrue";
    fill(main, page?.allowed() ? page.draw(parameters, visit.signal, { setBacklog }) : noPage(page, menu));
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
    if (may("review") && name !== "review") {
      request("GET", "reviews", { query: { limit: MOST_COUNTED }, signal: visit.signal }).then(
        (queue) => setBacklog(queue.items.length, queue.next_cursor),
        () => {}, // The count is a courtesy. The review page reports its own failures.
      );
    }
  };
}

function noPage(page, menu) {
  if (!menu.length) return empty("lock", "This key only writes", "The console needs read, review, audit or erase.");
  if (page) return empty("lock", "Your key does not allow this page", "Sign in with a key that does.");
  return empty("search", "There is no such page", "Choose one from the menu.");
}

function account(key, help) {
  const themeLabel = () => `Theme: ${theme()}`;
  const themes = iconButton("theme", themeLabel(), () => {
    nextTheme();
    themes.title = themes.ariaLabel = themeLabel();
    toast(themeLabel());
  });
  const leave = () => signOut().catch((error) => toast(`You are still signed in. ${error.message}`));
  const reach = [...(key.scopes ?? []), ...(key.subjects ?? [])].join(", ");
  return h(
    "div.account",
    h(
      "div.who",
      h("strong.text", key.agent ?? "Unnamed key"),
      h("span.text", `Tenant ${key.tenant}`),
      h("span", `May ${key.allow.join(", ")}`),
      !seesWholeTenant() && h("span.text", `Only ${reach || "subjects that were erased"}`),
    ),
    h("div.row", themes, iconButton("keyboard", "Keyboard shortcuts", help), iconButton("leave", "Sign out", leave)),
  );
}
