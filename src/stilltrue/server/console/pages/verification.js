// Checking the log, and taking a signed checkpoint to check it against later.

import { request } from "../core/api.js";
import { download, fill, h, prose } from "../core/dom.js";
import { memoryHref } from "../core/routes.js";
import { may } from "../core/session.js";
import { capital, counted, number, sentence } from "../core/words.js";
import { card, heading, particulars } from "../parts/blocks.js";
import { button, field } from "../parts/controls.js";
import { fromArray, table } from "../parts/listing.js";
import { notice, region } from "../parts/states.js";

export function verificationPage(_, signal) {
  const note = h("textarea.mono", { rows: 5, spellcheck: "false", oninput: () => fill(verify.at(-1)) });
  const verify = task("Verify now", "primary", signal, async (signal) => {
    const checkpoints = note.value.trim() ? [note.value] : [];
    return report(await request("POST", "verify", { body: { checkpoints }, signal }));
  });
  const sign = task("Sign a checkpoint", null, signal, async (signal) =>
    signed(await request("GET", "checkpoint", { signal })),
  );
  const checks = "Reads every event, and compares the hashes, the content and the projections. It changes nothing.";
  const keeps =
    "A signed statement of the log so far. Kept outside the server, it later shows that no history was rewritten.";
  const earlier = field("An earlier checkpoint (optional)", note, "Paste one to hold the log to it.");
  return [
    heading("Verification", "Evidence that the ledger says what it was told, and that no one has edited it."),
    h(
      "div.columns",
      card("Verify the ledger", h("div.padded.stack", h("p.muted", checks), earlier, verify)),
      card("Checkpoint", h("div.padded.stack", h("p.muted", keeps), sign)),
    ),
  ];
}

/** A button, and the place for what it finds. The last finding goes at once, so it is never taken for the new one. */
function task(label, tone, signal, draw) {
  const result = h("div", { "aria-live": "polite" });
  const onclick = () => result.querySelector(".region[aria-busy]") || fill(result, region(signal, draw).node);
  return [h("div", button(label, { class: tone, onclick })), result];
}

async function report({ ok, position, root, problems, unlisted, projections, checkpoints, unproven }) {
  const where = ({ part, table: name, position: at }) =>
    [name ?? capital(part), at !== null && `position ${at}`].filter(Boolean).join(", ");
  const columns = {
    Where: (problem) => h("span.text", where(problem)),
    Memory: ({ id }) => id && (may("read") ? h("a.text", { href: memoryHref(id) }, id) : h("code.text", id)),
    Problem: ({ message }) => h("span.text", prose(sentence(message))),
  };
  return h(
    "div.stack",
    ok
      ? notice("good", h("strong", "Verified. "), `${counted(position, "event")} checked, and nothing is amiss.`)
      : notice("bad", h("strong", "Verification failed. "), `${counted(problems.length + unlisted, "problem")} found.`),
    await table(fromArray(problems, 20), columns, null),
    unlisted > 0 && h("p.muted", `${number(unlisted)} more of the same kinds are not listed.`),
    particulars({
      "Root hash": h("code", root),
      Projections: projections.join(", "),
      Checkpoint: checkpoints.map((size) => `Holds, at ${counted(size, "event")}`),
      "Not proved": unproven.map((line) => h("p", prose(sentence(line)))),
    }),
  );
}

function signed({ size, note, public_key: key }) {
  const save = button("Download", { icon: "download", onclick: () => download(`checkpoint-${size}.txt`, note) });
  return h(
    "div.stack",
    h("pre", note),
    particulars({ Covers: counted(size, "event"), "Public key": key && h("code", key) }),
    h("div", save),
  );
}
