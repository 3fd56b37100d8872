// How the ledger stands: what arrived, how far the projections are, and what was refused.

import { request } from "../core/api.js";
import { h, prose } from "../core/dom.js";
import { utc } from "../core/times.js";
import { counted, number, sentence } from "../core/words.js";
import { badge, card, figure, heading, when } from "../parts/blocks.js";
import { button } from "../parts/controls.js";
import { fromArray, fromServer, table } from "../parts/listing.js";
import { meters } from "../parts/meters.js";
import { empty, notice, region } from "../parts/states.js";

const SILENT_MS = 120_000;
const TONES = {
  rejected: "bad",
  flagged: "warn",
  quarantined: "warn",
  waiting: "warn",
  duplicate: "plain",
  skipped: "plain",
};

export function healthPage(_, signal) {
  const regions = [standing, rejects].map((draw) => region(signal, draw));
  const refresh = button("Refresh", { onclick: () => regions.forEach(({ load }) => load()) });
  return [
    heading("Health", "What has reached this tenant, and whether the ledger keeps up.", refresh),
    regions[0].node,
    card("Rejected records", regions[1].node),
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
      kafkaLag(status),
      waits("Threads due", status.threads_due, "Conversation not yet distilled"),
      waits("Unresolved facts", status.unresolved, "Stored without the models"),
    ),
    h(
      "div.columns",
      card("Records by status on arrival", meters(status.received, TONES)),
      card("Projections", await table(fromArray(status.projections), columns, null)),
    ),
  );
}

function kafkaLag({ kafka_lag: lag, kafka_lag_at: at }) {
  if (at === null) return figure("Kafka lag", "–", "No consumer has reported", "absent");
  const stale = Date.now() - Date.parse(at) > SILENT_MS;
  const detail = stale ? `No consumer has reported since ${utc(at)}` : "Messages, of every tenant";
  return figure("Kafka lag", number(lag), detail, lag || stale ? "warn" : "plain");
}

async function rejects(signal) {
  const { received } = await request("GET", "status", { signal });
  const none = received.rejected
    ? empty("erasure", "No reject is kept", "Those that are counted above went with an erasure.")
    : empty("done", "Nothing was rejected", "Every record so far was usable.");
  const columns = {
    Reason: ({ reason }) => h("span.text", prose(sentence(reason))),
    Id: ({ id }) => id && h("code.text", id),
    From: ({ origin }) => h("span.muted.text", origin),
    Recorded: (reject) => when(reject.recorded_at),
  };
  return table(fromServer("rejects", { newest_first: true }, signal, 20), columns, none);
}
