// Who has access, and giving or ending it.

import { request, segment } from "../core/api.js";
import { h } from "../core/dom.js";
import { may } from "../core/session.js";
import { instant } from "../core/times.js";
import { capital } from "../core/words.js";
import { badge, card, heading, when } from "../parts/blocks.js";
import { button, field, nameInput, textInput, timeInput } from "../parts/controls.js";
import { dialog, formDialog } from "../parts/dialog.js";
import { checkboxes, listed, ticked } from "../parts/forms.js";
import { fromArray, table } from "../parts/listing.js";
import { empty, notice, region } from "../parts/states.js";

const ACTIONS = ["read", "write", "review", "audit", "erase", "admin"];

export function keysPage(_, signal) {
  const keys = region(signal, (signal) => keyTable(signal, () => keys.load()));
  const make =
    may("admin") && button("Make a key", { icon: "add", class: "primary", onclick: () => create(keys.load) });
  return [
    heading("Keys", "Give each agent and each person their own, so that changes carry a name.", make),
    card("Access keys", keys.node),
  ];
}

async function keyTable(signal, changed) {
  if (!may("audit")) return empty("lock", "Your key does not list keys", "That needs audit.");
  const { items } = await request("GET", "keys", { signal });
  const reach = ({ scopes, subjects }) =>
    scopes || subjects ? [...(scopes ?? []), ...(subjects ?? [])].join(", ") : "The whole tenant";
  const columns = {
    Holder: (key) => [h("div.text", key.agent), h("small", key.id)],
    Allows: (key) => key.allow.join(", "),
    Reach: (key) => h("span.muted.text", reach(key)),
    Made: (key) => [when(key.created_at), key.expires_at && h("div.muted", "Until ", when(key.expires_at))],
    State: (key) =>
      h(
        "span.row",
        badge(capital(key.state), key.state === "active" ? "good" : "plain"),
        may("admin") &&
          key.state === "active" &&
          button("Revoke", { class: "small danger", onclick: () => revoke(key, changed) }),
      ),
  };
  return table(fromArray(items.toReversed(), 20), columns, null);
}

function create(made) {
  const [agent, scopes, subjects, until] = [nameInput(), textInput(), textInput(), timeInput(null)];
  const allow = checkboxes("Allows", ACTIONS.filter(may), ["read"]);
  const hint = "With commas between. Empty means all.";
  formDialog({
    title: "Make a key",
    verb: "Make the key",
    fields: [
      h("div.pair", field("Holder", agent), field("Expires (UTC)", until)),
      allow,
      h("div.pair", field("Only scopes", scopes, hint), field("Only subjects", subjects, hint)),
    ],
    async send(close) {
      const reach = { scopes: listed(scopes), subjects: listed(subjects), expires_at: instant(until.value) };
      const { secret } = await request("POST", "keys", {
        body: { agent: agent.value, allow: ticked(allow), ...reach },
      });
      close();
      made();
      dialog(
        "The new key",
        h("div.dialog-body", notice("warn", "Copy it now. It is not shown again."), h("pre", secret)),
      );
    },
  });
}

function revoke(key, revoked) {
  formDialog({
    title: "Revoke this key",
    verb: "Revoke",
    danger: true,
    fields: [
      notice("bad", "It stops working at once, with its sessions. This cannot be undone."),
      h("blockquote.text", `${key.agent} (${key.id})`),
    ],
    async send(close) {
      await request("DELETE", `keys/${segment(key.id)}`);
      close();
      revoked();
    },
  });
}
