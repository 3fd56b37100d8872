"""More turns for the tagger, put together from the facts files: lone facts, compound ones, pasted ones, questions."""

import random
import re
from collections.abc import Iterator

from stilltrue.domain.extraction.marks import Mark, Quote, Said
from stilltrue.domain.extraction.wording import spelling
from training.corpus import Subject
from training.examples import Corpus, chance, some

_BETWEEN = (" and ", " and ", " and ", ", and ", ", ", "; ", ". ", ". Also, ", " but ", "\n")
_LEADS = ("", "", "", "", "Remember that ", "FYI ", "btw ", "Note: ", "For the record, ", "Keep in mind ")
_GAPS = (" ", " ", "\n", "\n\n")
_HANDOVER = re.compile(r'([^\n:"]{8,70}?)\.?(?::\s|\n)\s*["A-Z].{25}')
_BEFORE_A_TEXT = (": ", ": ", ":\n", ":\n\n", "\n", "\n\n", ".\n")


def composed(data: Corpus) -> Iterator[tuple[Said, list[Mark], str | None]]:
    """Each turn, its marks, and the client of its thread."""
    turns = [line for history in data.histories for thread in history.threads for line in thread]
    asides = [
        line.text for line in turns if line.role == "user" and not line.labels and _is_a_short_question(line.text)
    ]
    idle = [line.text for line in turns if line.role == "user" and not line.labels]
    handovers = [found[1] for text in idle if (found := _HANDOVER.match(text))]
    rules = [one.mark.own.of([Said("user", t.text)]) for t in turns for one in t.labels if one.act == "rule"]
    for subject in data.subjects:
        if subject.scope not in ("client", "collaborator") or subject.foreign:
            continue
        client, facts = spelling(subject.name) if subject.scope == "client" else None, _spoken(subject)
        for first in some(facts, 0.25):
            second = random.choice(facts)
            said = [first, second] if second != first and chance(0.6) else [first]
            yield *_turn(said, subject.scope, random.choice(asides)), client
        for fact in some(facts, 0.07):
            text = random.choice(rules) if chance(0.4) else fact
            opening = random.choice(handovers) + random.choice(_BEFORE_A_TEXT)
            yield Said("user", f"{opening}{text[0].upper()}{text[1:]}."), [], client
        for question in some([text for fact in subject.facts for text in fact.lines["Q"]], 0.02):
            yield Said("user", question.lower().rstrip("?") if chance(0.6) else question), [], client


def _is_a_short_question(text: str) -> bool:
    return text.endswith("?") and len(text.split()) < 10 and not set('":.,').intersection(text)


def _spoken(subject: Subject) -> list[str]:
    """The facts that a person might say as they stand, each of one clause."""
    texts = [text for fact in subject.facts for text in (fact.text, *fact.lines["E"])]
    texts = [text.removeprefix(f"{spelling(subject.name)}: ").rstrip(".") for text in texts]
    texts = [text for text in texts if text.isascii() and len(text.split()) > 3 and not set(":,;").intersection(text)]
    own = ("I ", "I'", "Im ", "My ", "We ", "Our ")
    return [text for text in texts if " and " not in text and (subject.scope == "client" or text.startswith(own))]


def _turn(facts: list[str], scope: str, aside: str) -> tuple[Said, list[Mark]]:
    before, marks = chance(0.2), []
    text = aside + random.choice(_GAPS) if before else ""
    for number, fact in enumerate(facts):
        text += (joint := random.choice(_BETWEEN if number else _LEADS))
        if joint.strip(". \n") and fact.split()[0] in ("The", "We", "Our", "They", "Their", "My", "A", "All", "Every"):
            fact = fact[0].lower() + fact[1:]
        marks.append(Mark("", (scope,), Quote(0, len(text), len(text) + len(fact))))
        text += fact
    text += f".{random.choice(_GAPS)}{aside}" if not before and chance(0.2) else "." * chance(0.7)
    return Said("user", text), marks
