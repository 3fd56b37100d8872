// The tenant's policy, and its legal holds.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { may, readPolicy, seesWholeTenant } from "../core/session.js";
import { capital } from "../core/words.js";
import { badge, card, heading, when } from "../parts/blocks.js";
import { button, choice, field, nameInput, textInput } from "../parts/controls.js";
import { formDialog } from "../parts/dialog.js";
import { checkboxes, form, listed, ticked } from "../parts/forms.js";
import { fromArray, table } from "../parts/listing.js";
import { empty, region } from "../parts/states.js";
import { toast } from "../parts/toast.js";

const PROFILES = ["agency", "assistant", "coding"].map((name) => [name, capital(name)]);
const CATEGORIES = ["health", "address", "birthday", "pay", "private_life"];
const TIMED = ["transcript", "draft", "task", "metric", "exception"];
const COVERED = [
  ["subject", "A subject"],
  ["thread", "A thread"],
  ["", "The whole tenant"],
];

export function policyPage(_, signal) {
  const terms =
    may("read") && region(signal, async (signal) => policyForm(await readPolicy(signal), () => terms.load()));
  const holds = may("audit") && seesWholeTenant() && region(signal, (signal) => holdTable(signal, () => holds.load()));
  return [
    heading("Policy", "What this tenant keeps, for how long, and what may not be removed."),
    holds && card("Holds", holds.node, button("Place a hold", { icon: "lock", onclick: () => place(holds.load) })),
    terms && card("Timers, scopes and screening", terms.node),
  ];
}

/** Only what was edited is sent, so that a profile still decides the rest, and a colleague's change stays. */
function policyForm(policy, changed) {
  const [profile, added] = [choice(PROFILES, policy.profile, {}), textInput()];
  const keeps = checkboxes("Keep without review, where it is a person's own", CATEGORIES, policy.keeps);
  const days = TIMED.map((kind) => [
    `${kind}_days`,
    textInput({ value: policy[`${kind}_days`], required: true, pattern: "\\d+(\\.\\d+)?" }),
  ]);
  const fields = [
    h(
      "div.pair",
      field("Profile", profile),
      field("Add scopes", added, `They cannot be removed. So far: ${policy.scopes.join(", ") || "none"}.`),
    ),
    h(
      "div.timers",
      days.map(([, input], index) => field(`Days for ${TIMED[index]}s`, input)),
    ),
    keeps,
  ];
  if (!may("erase") || !seesWholeTenant()) return h("fieldset.padded", { disabled: true }, fields);
  return form("A timer counts for records that arrive from now on.", fields, "Save", async () => {
    const body = Object.fromEntries(
      days.map(([name, input]) => [name, Number(input.value)]).filter(([name, value]) => value !== policy[name]),
    );
    if (profile.value !== policy.profile) body.profile = profile.value;
    if (String(ticked(keeps).sort()) !== String(policy.keeps.toSorted())) body.keeps = ticked(keeps);
    if (listed(added)) body.add_scopes = listed(added);
    if (!Object.keys(body).length) throw new Error("Nothing was changed.");
    await request("PATCH", "policy", { body });
    toast("The policy is recorded.");
    changed();
  });
}

async function holdTable(signal, changed) {
  const { items } = await request("GET", "holds", { query: { released: true }, signal });
  const columns = {
    Hold: ({ name, reason }) => [h("div.text", name ?? "(erased)"), h("small.text", reason)],
    Covers: ({ name, subject, thread }) =>
      name && h("span.text", subject ? `Subject ${subject}` : thread ? `Thread ${thread}` : "The whole tenant"),
    Placed: (hold) => [h("div.text", hold.by), h("small", when(hold.placed_at))],
    State: (hold) =>
      hold.released_at
        ? badge("Released")
        : button("Release", { class: "small", onclick: () => release(hold, changed) }),
  };
  return table(
    fromArray(items.toReversed(), 20),
    columns,
    empty("lock", "No holds", "A hold stops every purge and erasure of what it covers."),
  );
}

function place(placed) {
  const [name, whose, reason] = [nameInput({ placeholder: "Such as: case-12" }), nameInput(), textInput()];
  const covers = choice(COVERED, "subject", { onchange: () => (whose.disabled = !covers.value) });
  formDialog({
    title: "Place a hold",
    verb: "Place the hold",
    fields: [
      field("Name of the hold", name),
      h("div.pair", field("Covers", covers), field("Subject or thread", whose)),
      field("Reason", reason),
    ],
    async send(close) {
      const body = {
        name: name.value,
        reason: reason.value.trim(),
        ...(covers.value && { [covers.value]: whose.value }),
      };
      await request("POST", "holds", { body });
      close();
      placed();
    },
  });
}

function release({ name }, released) {
  const reason = textInput();
  formDialog({
    title: "Release this hold",
    verb: "Release",
    danger: true,
    fields: [
      h("p.muted", "The next compaction purges whatever it has kept."),
      h("blockquote.text", name),
      field("Reason", reason),
    ],
    async send(close) {
      await request("POST", "holds/release", { body: { name, reason: reason.value.trim() } });
      close();
      released();
    },
  });
}
