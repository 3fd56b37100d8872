"""Trains the extractor's tagger."""

import random
from collections import Counter
from dataclasses import dataclass, replace

import torch
from torch.nn import functional

from stilltrue.domain.extraction.marks import ACTS, JOINS, SCOPES, Mark, Quote, Said
from stilltrue.domain.extraction.subjects import mention
from stilltrue.domain.extraction.wording import spelling
from stilltrue.infra.models import spans
from stilltrue.infra.models.bases import DEBERTA
from stilltrue.infra.models.windows import Window, windows
from training.composing import composed
from training.examples import Corpus, chance, corpus, turns_of, vocabulary_of
from training.loop import batched, fit
from training.network import Adapted

TOKENS_A_BATCH = 1100
vocabulary = vocabulary_of(DEBERTA)


@dataclass(frozen=True)
class Example:
    window: Window
    turns: list[Said]
    marks: list[Mark]
    foreign: bool = False


def examples(data: Corpus, *, varied: bool) -> list[Example]:
    found = []
    for history in data.histories:
        for line, turns in turns_of(history):
            marks = [label.mark for label in line.labels]
            after_a_tool = any(turn.role == "tool" for turn in turns)
            if line.role == "tool" or (line.role == "assistant" and not (marks or after_a_tool or chance(0.03))):
                continue
            client = history.about.get("client")
            if varied:
                needed = max((quote.back for mark in marks for quote in (mark.borrowed, mark.name) if quote), default=0)
                # A turn that leaves nothing may do so only because of what came before it.
                turns = turns[-1 - max(needed, random.choice((0, 1, 1, 2) if marks else (1, 2, 2))) :]
                turns = [_restyled(turn) for turn in turns] if chance(0.2) else turns
            if varied and client and marks and chance(0.5) and (named := _named(marks, turns, client)):
                marks, client = named, None
            its = windows(vocabulary, turns, client and spelling(client))
            found += [Example(window, turns, marks, line.role == "foreign") for window in its]
    for turn, marks, client in composed(data) if varied else ():
        found += [Example(window, [turn], marks) for window in windows(vocabulary, [turn], client)]
    return found


def _named(marks: list[Mark], turns: list[Said], client: str) -> list[Mark] | None:
    """For a thread with no `about`: the same marks, pointing at the client's name, if each of the client's has it."""
    found = []
    for mark in marks:
        if mark.scopes[0] == "client" and not mark.name:
            name = mention(client, turns[-1].text)
            if not name or not mark.own.start <= name.start() < mark.own.end:
                return None
            mark = replace(mark, name=Quote(0, *name.span()))
        found.append(mark)
    return found if found != marks else None


def _restyled(turn: Said) -> Said:
    """In lower case and with no closing full stop, or with both a capital and one. No word moves."""
    text = turn.text.lower().rstrip(".")
    if turn.text[0].islower():
        text = turn.text[0].upper() + turn.text[1:] + "." * turn.text[-1].isalnum()
    return Said(turn.role, text) if turn.text.isascii() and turn.role == "user" and text else turn


def _covered(window: Window, quote: Quote | None) -> list[int]:
    words = enumerate(window.words if quote else ())
    return [at for at, w in words if quote and w.back == quote.back and w.start < quote.end and quote.start < w.end]


def _loss(example: Example, scores: torch.Tensor) -> torch.Tensor:
    def binary(logits: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        return functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")

    def choice(logits: torch.Tensor, wanted: int) -> torch.Tensor:
        return -logits.log_softmax(0)[wanted]

    window, words = example.window, scores[example.window.places]
    loss = binary(scores[0, spans.FOREIGN], torch.tensor([float(example.foreign)]))
    if example.foreign:
        return loss
    bounds = torch.zeros(len(words), 3)
    for mark in example.marks:
        if not (own := [at for at in _covered(window, mark.own) if at >= window.first]):
            continue
        bounds[own, 0] = bounds[own[0], 1] = bounds[own[-1], 2] = 1
        mean = words[own].mean(0)
        loss = loss + binary(mean[spans.NAMED], torch.tensor([float(mark.name is not None)])) / 2
        if mark.act:
            loss = loss + choice(mean[spans.ACT], ACTS.index(mark.act))
        if mark.scopes[0] in SCOPES:
            loss = loss + choice(mean[spans.SCOPE], SCOPES.index(mark.scopes[0]))
        keys = words[:, spans.KEY].reshape(len(words), spans.POINTERS, -1)
        pointed = (keys * mean[spans.QUERY].reshape(spans.POINTERS, -1)).sum(2).T / spans.POINTER_WIDTH**0.5
        borrowed, name = _covered(window, mark.borrowed), _covered(window, mark.name)
        loss = loss + choice(mean[spans.JOIN], JOINS.index(mark.join if borrowed else "alone"))
        for row, target in ((0, borrowed), (2, name)):
            if target:
                loss = loss + (choice(pointed[row], target[0]) + choice(pointed[row + 1], target[-1])) / 2
    got, wanted = words[window.first :, spans.BOUNDS], bounds[window.first :]
    return loss + binary(got[:, 0], wanted[:, 0]) / 3 + binary(got[:, 1:], wanted[:, 1:])


def scored(model: Adapted, held_out: list[Example]) -> list[tuple[Example, torch.Tensor]]:
    batches = batched(held_out, lambda one: len(one.window.tokens), 4000)
    return [pair for batch in batches for pair in zip(batch, model([e.window.tokens for e in batch])[0], strict=True)]


def measure(results: list[tuple[Example, torch.Tensor]]) -> dict[str, float]:
    """A statement is found when the tagger's has most of its words."""
    n: Counter[str] = Counter()
    for example, scores in results:
        n["language"] += bool(scores[0, spans.FOREIGN] > 0) != example.foreign
        if example.foreign:
            continue
        window, turns = example.window, example.turns
        got = list(spans.marks(window, scores.numpy(), turns))
        n.update(written=len(got), junk=0 if example.marks else len(got))
        for mark in example.marks:
            own = set(_covered(window, mark.own))
            match = next((one for one in got if len(own & set(_covered(window, one.own))) > 0.6 * len(own)), None)
            n.update(wanted=bool(own), found=bool(match))
            if match:
                n.update(exact=match.statement(turns).lower() == mark.statement(turns).lower())
                n.update(scope=mark.scopes[0] in (match.scopes[0], "episode"))
    wholes = {"found": "wanted", "junk": "written", "exact": "found", "scope": "found"}
    return {name: round(n[name] / max(n[whole], 1), 3) for name, whole in wholes.items()} | {"language": n["language"]}


def train(model: Adapted, epochs: float, rate: float) -> None:
    data, held_out = corpus(held_out=False), examples(corpus(held_out=True), varied=False)

    def epoch() -> list[list[Example]]:
        return batched(examples(data, varied=True), lambda one: len(one.window.tokens), TOKENS_A_BATCH)

    def loss(batch: list[Example]) -> torch.Tensor:
        scores, _ = model([example.window.tokens for example in batch])
        return torch.stack([_loss(*pair) for pair in zip(batch, scores.unbind(), strict=True)]).sum() / 20

    fit(model, epoch, loss, lambda: measure(scored(model, held_out)), epochs, rate)


def untrained() -> Adapted:
    return Adapted(DEBERTA, spans.COLUMNS)
