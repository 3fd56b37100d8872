// How the ledger stands: what arrived, how far the projections are, what was refused, and who has access.

import { request } from "../core/api.js";
import { h, prose } from "../core/dom.js";
import { utc } from "../core/times.js";
import { capital, counted, number, sentence } from "../core/words.js";
import { badge, card, figure, heading, when } from "../parts/blocks.js";
import { button } from "../parts/controls.js";
import { fromArray, fromServer, table } from "../parts/listing.js";
import { meters } from "../parts/meters.js";
import { empty, notice, region } from "../parts/states.js";

const TONES = {
  rejected: "bad",
  flagged: "warn",
  quarantined: "warn",
  waiting: "warn",
  duplicate: "plain",
  skipped: "plain",
};

export function healthPage(_, signal) {
  const regions = [standing, rejects, keys].map((draw) => region(signal, draw));
  const refresh = button("Refresh", { onclick: () => regions.forEach(({ load }) => load()) });
  return [
    heading("Health", "What has reached this tenant, and whether the ledger keeps up.", refresh),
    regions[0].node,
    card("Rejected records", regions[1].node),
    card("Access keys", regions[2].node),
  ];
}

async function standing(signal) {
  const status = await request("GET", "status", { signal });
  const failing = status.projections.filter((projection) => projection.error).length;
  const progress = ({ error, position }) => {
    if (error) return [badge("Failing", "bad"), h("p.muted.text", error)];
    return position < status.position
      ? badge(`${counted(status.position - position, "event")} behind`, "warn")
      : badge("Up to date", "good");
  };
  const columns = { Name: ({ name }) => h("span.text", name), Version: ({ version }) => version, State: progress };
  const waits = (label, count, detail) => figure(label, number(count), detail, count ? "warn" : "plain");
  return h(
    "div.stack",
    failing > 0 && notice("bad", `${counted(failing, "projection is", "projections are")} failing.`),
    status.unresolved > 0 &&
      notice(
        "warn",
        `${counted(status.unresolved, "fact is", "facts are")} served as unconfirmed until the models can be loaded.`,
      ),
    status.unread > 0 &&
      notice("warn", `${counted(status.unread, "turn waits", "turns wait")} for a language model, not being English.`),
    h(
      "div.figures",
      figure(
        "Log position",
        number(status.position),
        status.recorded_at ? `Last event ${utc(status.recorded_at)}` : "No event yet",
      ),
      waits("Open review items", status.open_reviews, "Waiting for a person"),
      waits("Quarantined", status.quarantined, "Stored, and served to no one"),
      waits("Waiting", status.waiting, "Their target has not arrived"),
    ),
    h(
      "div.columns",
      card("Records by status on arrival", meters(status.received, TONES)),
      card("Projections", await table(fromArray(status.projections), columns, null)),
    ),
  );
}

function rejects(signal) {
  const columns = {
    Reason: ({ reason }) => h("span.text", prose(sentence(reason))),
    Id: ({ id }) => id && h("code.text", id),
    From: ({ origin }) => h("span.muted.text", origin),
    Recorded: (reject) => when(reject.recorded_at),
  };
  return table(
    fromServer("rejects", {}, signal, 20),
    columns,
    empty("done", "Nothing was rejected", "Every record so far was usable."),
  );
}

async function keys(signal) {
  const { items } = await request("GET", "keys", { signal });
  const reach = ({ scopes, subjects }) =>
    scopes || subjects ? [...(scopes ?? []), ...(subjects ?? [])].join(", ") : "The whole tenant";
  const columns = {
    Holder: (key) => [h("div.text", key.agent), h("small", key.id)],
    Allows: (key) => key.allow.join(", "),
    Reach: (key) => h("span.muted.text", reach(key)),
    Made: (key) => when(key.created_at),
    State: (key) => badge(capital(key.state), key.state === "active" ? "good" : "plain"),
  };
  return table(fromArray(items, 20), columns, null);
}
