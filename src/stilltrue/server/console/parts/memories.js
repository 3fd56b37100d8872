// How a memory is shown, wherever it appears.

import { h } from "../core/dom.js";
import { memoryHref } from "../core/routes.js";
import { scopes } from "../core/session.js";
import { capital } from "../core/words.js";
import { badge } from "./blocks.js";
import { icon } from "./icons.js";

/** For a `choice`. With a label for none, that comes first. */
export const scopeOptions = (none) => [...(none ? [["", none]] : []), ...scopes().map((name) => [name, capital(name)])];

const TONES = { current: "good", future: "info", corrected: "bad", quarantined: "warn", waiting: "warn" };

export const attributeName = (attribute) => attribute?.replaceAll("_", " ") ?? "no attribute";
export const stateBadge = (state) => badge(capital(state), TONES[state]);

/** Whatever sets it apart from a plain fact. */
export function marks({ kind, review }) {
  return [kind !== "fact" && badge(capital(kind)), review && badge("In review", "warn")];
}

/** An exception never appears without its limits. */
export const limits = ({ boundary }) => boundary && h("p.boundary.text", h("strong", "Only: "), boundary);

export function factLink(memory, known) {
  const link = h("a.fact.text", { href: memoryHref(memory.id, known) }, memory.fact);
  link.classList.toggle("struck", memory.state === "corrected");
  return [h("div.marked", link, marks(memory)), limits(memory)];
}

/** A link only if it is http or https, and then shown as the browser reads it, so it cannot pose as another. */
export function evidence(text) {
  if (!text) return null;
  const url = URL.canParse(text) && new URL(text);
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.password) return h("span.text", text);
  return h("a.outside", { href: url.href, target: "_blank", rel: "noopener noreferrer" }, url.href, icon("outside"));
}

export const metadata = (values) => Object.keys(values ?? {}).length > 0 && h("pre", JSON.stringify(values, null, 2));
