// What an agent would be told. Nothing asked here is recorded as served.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, href, subjectHref } from "../core/routes.js";
import { card, heading } from "../parts/blocks.js";
import { field, textInput } from "../parts/controls.js";
import { form } from "../parts/forms.js";
import { fromArray, table } from "../parts/listing.js";
import { factLink } from "../parts/memories.js";
import { empty, region } from "../parts/states.js";

export function askPage({ question, subject }, signal) {
  const asked = textInput({
    value: question,
    required: true,
    maxlength: 2000,
    placeholder: "What may a sale cost us?",
  });
  const whose = textInput({ value: subject, maxlength: 256 });
  const fields = h(
    "div.pair",
    field("Question", asked),
    field("Subject (optional)", whose, "With one, you see its briefing too."),
  );
  const send = () => go(href("ask", { question: asked.value.trim(), subject: whose.value.trim() }));
  const answer = async (signal) => {
    const { items } = await request("POST", "recall", { body: { question, subject }, signal });
    const columns = {
      Memory: (memory) => factLink(memory),
      Subject: (memory) => h("a.text", { href: subjectHref(memory) }, memory.subject),
      Score: ({ score }) => score.toFixed(2),
    };
    return table(
      fromArray(items),
      columns,
      empty("ask", "It would be told nothing", "No current memory answers this."),
    );
  };
  const briefing = async (signal) => {
    const { text } = await request("POST", "context", { body: { subject, task: question }, signal });
    return h("div.padded", text ? h("pre", text) : h("p.muted", "It would be empty."));
  };
  return [
    heading("Ask", "See what an agent would be told, in the order that it would be told."),
    h("div.card", form(null, fields, "Ask", send)),
    question && card("Recalled", region(signal, answer).node),
    question && subject && card("Briefing", region(signal, briefing).node),
  ];
}
