"""Trains the judge."""

import random
import re
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file
from torch.nn import functional

from stilltrue.domain.extraction.wording import spelling
from stilltrue.domain.resolution.verdict import Odds
from stilltrue.domain.terms import spelt_out
from stilltrue.infra.models.bases import DEBERTA, Array
from stilltrue.infra.models.embedder import Embedder
from stilltrue.infra.models.judge import pair_tokens
from training.corpus import History, Subject
from training.examples import Corpus, chance, corpus, some, statements, vocabulary_of
from training.loop import batched, fit
from training.network import Adapted
from training.rivals import rivalries

CLASSES = Odds._fields
WANTED = {"update": Odds(1, 0, 0), "restate": Odds(0, 1, 0), "new": Odds(0, 0, 1), "doubt": Odds(0.5, 0, 0.5)}
TOKENS_A_BATCH = 1200
_NUMBER = re.compile(r"(?<![\w:.,])\d{1,3}(?![\w:]|[.,]\d)")
vocabulary = vocabulary_of(DEBERTA)
_embedder = Embedder()


class Pair(NamedTuple):
    label: str
    stored: str
    new: str
    attribute: str | None = None
    new_attribute: str | None = None
    context: str | None = None


Example = tuple[list[int], Odds]


def of_facts(subject: Subject) -> Iterator[Pair]:
    oblique = subject.source.startswith("oblique")
    for fact in subject.facts:
        text, lines, name, synonym = fact.text, fact.lines, fact.attributes[0], fact.attributes[-1]
        changes, synonym = lines["U"] + lines["E"], synonym if synonym != name else None
        for label, texts in (("update", changes), ("restate", lines["R"])):
            yield from (Pair(label, text, new, name, synonym if chance(0.4) else None) for new in texts)
            yield from (Pair(label, old, text, name) for old in some(texts, 0.12))
        yield from (Pair("update", old, new, name) for old in lines["R"] for new in some(changes, 0.15))
        yield from (Pair("update", text, _renumbered(new), name) for new in some(lines["R"], 0.6) if _one(text, new))
        yield from (Pair("new", text, new, name) for new in lines["M"])
        yield from (Pair("doubt", text, new, name) for new in lines["D"])
        others = [other for other in subject.facts if other is not fact]
        for other in (other for other in others if other.family == fact.family):
            if chance(0.75 if subject.facts.index(other) > subject.facts.index(fact) else 0.2):
                yield Pair("new", text, other.text, name, other.attributes[0] if chance(0.12) else None)
            yield from (Pair("new", other.text, new, other.attributes[0]) for new in some(changes + lines["R"], 0.22))
        # A sentence that sounds like a change has to be weighed against what it does not change, too.
        strangers = [other.text for other in others if other.family != fact.family]
        for new in some([text], 0.1) + some(changes, 0.7 if oblique else 0.15) if strangers else ():
            yield Pair("new", _likest(new, strangers), new)
        # Nor is the way in which a stored fact is worded a sign of anything.
        changed = [old for other in others if oblique and other.family != fact.family for old in other.lines["U"]]
        yield from (Pair("new", _likest(new, changed), new) for new in (some(changes, 0.2) if changed else ()))
        for request in lines["F"] if others else ():
            yield Pair("update", text, f"forget: {request}", name)
            yield Pair("new", _likest(request, [other.text for other in others]), f"forget: {request}")
        if chance(0.02):
            yield Pair("restate", text, text.lower().rstrip("."), name)


def of_chat(history: History) -> Iterator[tuple[str, Pair]]:
    standing: dict[str, list[str]] = {}
    changed: dict[int, list[str]] = {}
    said = statements(history)
    for one in said:
        request = one.act in ("forget", "done")
        new, olds = f"{one.act}: {one.text}" if request else one.text, standing.get(one.key, [])
        others = [texts[-1] for key, texts in standing.items() if key != one.key]
        # A change is rarer than a first statement, and is what a ledger must not miss.
        pairs = [("restate" if one.act == "same" else "update", old) for old in olds + some(olds, 0.7)]
        for _ in range(min(len(others), 3 if olds else chance(0.5))):
            pairs.append(("new", others.pop(others.index(_likest(one.text, others)))))
        # What a turn's other statement changes is not this one's doing, though the context tells of it.
        beside = [other.key for other in said if other.turn == one.turn and other.key != one.key]
        pairs += [("new", old) for old in changed.get(one.turn, [])]
        pairs += [("new", standing[key][-1]) for key in some(beside, 0.5) if key in standing]
        for label, old in pairs:
            yield one.subject, Pair(label, old, new, context=None if request or chance(0.15) else one.context)
        changed.setdefault(one.turn, []).extend(olds)
        standing[one.key] = [*olds, one.text] if one.act == "same" else [one.text]
        if request:
            del standing[one.key]


def of_trials(trial: dict[str, Any]) -> Iterator[Pair]:
    names = {one["fact"]: one.get("attribute") for one in trial["stored"]}
    for one in trial["incoming"]:
        target = None if one["label"] == "new" else trial["stored"][one["target"]]["fact"]
        if target:
            yield Pair(one["label"], target, one["fact"], names[target])
        if not target or chance(0.4):
            other = _likest(one["fact"], [fact for fact in names if fact != target])
            yield Pair("new", other, one["fact"], names[other])
    yield from (Pair("new", *pair) for pair in some(list(combinations(names, 2)), 0.02))


def _likest(text: str, others: list[str]) -> str:
    """Mostly one that resolution too would put before the judge."""
    own, *theirs = map(_vector, [text, *others])
    return others[max(range(len(others)), key=lambda at: own @ theirs[at] + 0.2 * random.random())]


@cache
def _vector(text: str) -> Array:
    return _embedder.embed([text])[0]


def _one(stored: str, restated: str) -> bool:
    """Whether both give the same single number, so that another in its place makes the restatement an update."""
    return len(numbers := _NUMBER.findall(stored)) == 1 and _NUMBER.findall(restated) == numbers


def _renumbered(text: str) -> str:
    return _NUMBER.sub(lambda number: str(int(number[0]) + random.choice((1, 2, 5, 10, 15))), text)


def _example(subject: str, pair: Pair) -> Example:
    stored, new = (text.rstrip(".") if chance(0.15) else text for text in (pair.stored, pair.new))
    if pair.attribute and (pair.new_attribute or chance(0.35)):
        stored = f"{spelt_out(pair.attribute)}: {stored}"
    if pair.attribute and pair.new_attribute:
        new = f"{spelt_out(pair.new_attribute)}: {new}"
    name = random.choice(("user", "c 1042", "default", "team")) if chance(0.06) else spelling(subject)
    return pair_tokens(vocabulary, name, stored, new, pair.context), WANTED[pair.label]


def examples(data: Corpus) -> list[Example]:
    pairs = [
        (subject.name, pair)
        for subject in data.subjects
        if not subject.source.startswith("questions")
        for pair in of_facts(subject)
    ]
    pairs += [pair for history in data.histories for pair in of_chat(history)]
    pairs += [(trial["subject"], pair) for trial in data.trials for pair in of_trials(trial)]
    return [_example(*pair) for pair in pairs]


def train(model: Adapted, epochs: float, rate: float) -> None:
    data, held_out = corpus(held_out=False), examples(corpus(held_out=True))[::2]

    def logits(batch: list[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        return model([tokens for tokens, _ in batch])[0][:, 0], torch.tensor([odds for _, odds in batch]).float()

    def report() -> dict[str, float]:
        got, wanted = map(torch.cat, zip(*map(logits, batched(held_out, lambda one: len(one[0]), 4000)), strict=True))
        right = (got.argmax(1) == wanted.argmax(1)).float()
        shares = {name: right[wanted[:, at] == 1].mean().item() for at, name in enumerate(CLASSES)}
        return {
            name: round(x, 3) for name, x in (shares | {"loss": functional.cross_entropy(got, wanted).item()}).items()
        }

    def epoch() -> list[list[Example]]:
        tools = [_example(random.choice(data.subjects).name, Pair(*one)) for one in rivalries()]
        return batched(examples(data) + tools, lambda one: len(one[0]), TOKENS_A_BATCH)

    fit(
        model, epoch, lambda batch: functional.cross_entropy(*logits(batch), label_smoothing=0.01), report, epochs, rate
    )


def untrained() -> Adapted:
    """The base's own classes, contradiction, entailment and neutral, become ours."""
    model = Adapted(DEBERTA, len(CLASSES))
    stored = load_file(model.file)
    for ours, theirs in (("head.hidden", "pooler.dense"), ("head.out", "classifier")):
        model.take({ours: stored[f"{theirs}.weight"].T, f"{ours}_bias": stored[f"{theirs}.bias"]})
    return model
