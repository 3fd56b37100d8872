"""Trains the embedder, to bring a question near its answer and a change near the fact that it changes."""

import random
import re
from dataclasses import dataclass

import torch
from torch.nn import functional

from stilltrue.domain.extraction.wording import spelling
from stilltrue.domain.terms import spelt_out
from stilltrue.infra.models.bases import MINILM
from training.corpus import History, Subject
from training.examples import Corpus, chance, corpus, some, statements, vocabulary_of
from training.loop import fit
from training.network import Adapted

SCALE = 20
SILENCE = 0.45
"""The cosine of a stand-in answer, "nothing", which an answer has to beat and a near miss must not."""
TEXTS_A_BATCH = 130
vocabulary = vocabulary_of(MINILM)


@dataclass
class Group:
    """One subject's facts, and what is asked of them: a text, the fact it should find, and whether it is a question."""

    facts: list[str]
    asked: list[tuple[str, int | None, bool]]


def of_facts(subject: Subject, *, varied: bool) -> Group:
    group = Group([], [])
    for at, fact in enumerate(subject.facts):
        lines = fact.lines
        text = random.choice([fact.text, *lines["R"], *lines["U"]]) if varied and chance(0.5) else fact.text
        group.facts.append(f"{spelt_out(random.choice(fact.attributes))}: {text}" if varied and chance(0.3) else text)
        group.asked += [(_asked(question, subject.name), at, True) for question in lines["Q"]]
        group.asked += [(_asked(question, subject.name), None, True) for question in lines["X"]]
        if varied:
            group.asked += [(spelt_out(name), at, False) for name in some(fact.attributes, 0.1)]
            changes = some(lines["U"] + lines["E"] + lines["R"] + lines["F"], 0.25)
            group.asked += [(change, at, False) for change in changes if change != text]
    return group


def of_chat(history: History, *, varied: bool) -> Group:
    """Some of the time the answers are the turns as they were said, as recall in a transcript finds them."""
    speaker, as_turns = spelling(history.about.get("collaborator", "user")).split()[0], varied and chance(0.4)
    turns = [f"{speaker}: {line.text}" for thread in history.threads for line in thread]
    said: dict[str, list[str]] = {}
    for one in statements(history):
        if one.act in ("fact", "rule", "same", "fix") or (one.act == "end" and varied and one.key in said):
            said.setdefault(one.key, []).append(turns[one.turn] if as_turns else one.text)
    keys, names = list(said), " ".join(history.about.values())
    group = Group([random.choice(texts) if varied else texts[-1] for texts in said.values()], [])
    for key, question in history.questions:
        if key in said or key == "-":
            asked = question if as_turns else _asked(question, names)
            group.asked.append((asked, keys.index(key) if key in said else None, True))
    if as_turns:
        once = list(dict.fromkeys(group.facts))
        return Group(
            once, [(text, None if at is None else once.index(group.facts[at]), True) for text, at, _ in group.asked]
        )
    for at, texts in enumerate(said.values() if varied else ()):
        group.asked += [(text, at, False) for text in some(texts, 0.7) if text != group.facts[at]]
    return group


def _asked(question: str, names: str) -> str:
    """Recall takes the subject's name out of a question."""
    words = "|".join(re.escape(word.capitalize()) for word in spelt_out(names).split())
    return " ".join(re.sub(rf"\b(?:{words})(?:'s)?(?!\w)", "", question).split()) if chance(0.8) else question


def groups(data: Corpus, *, varied: bool) -> list[Group]:
    found = [of_facts(subject, varied=varied) for subject in data.subjects if not subject.foreign]
    found += [of_chat(history, varied=varied) for history in data.histories]
    return [group for group in found if group.facts and group.asked]


def vectors(model: Adapted, texts: list[str]) -> torch.Tensor:
    tokens = [vocabulary.sequence([vocabulary.tokens(text, 46)]) for text in texts]
    order = sorted(range(len(texts)), key=lambda at: len(tokens[at]))
    parts = []
    for start in range(0, len(order), 48):
        outputs, real = model([tokens[at] for at in order[start : start + 48]])
        parts.append((outputs * real[:, :, None]).sum(1))
    return functional.normalize(torch.cat(parts)[torch.tensor(order).argsort()])


def _loss(model: Adapted, batch: list[Group]) -> torch.Tensor:
    facts = [fact for group in batch for fact in group.facts]
    made = vectors(model, facts + [text for group in batch for text, _, _ in group.asked])
    cosines, start, row, losses = made[len(facts) :] @ made[: len(facts)].T, 0, 0, []
    for group in batch:
        # Another subject's facts are left out where they are so near that they may well answer too.
        for _, target, question in group.asked:
            own = torch.zeros(len(facts), dtype=torch.bool)
            own[start : start + len(group.facts)] = True
            wanted = torch.zeros(len(facts), dtype=torch.bool)
            if target is not None:
                wanted[start + target] = True
            wrong = SCALE * cosines[row][~wanted & (own | (cosines[row] < SILENCE + 0.05))]
            nothing, right = torch.tensor([SCALE * SILENCE]), SCALE * cosines[row][wanted]
            if target is not None:
                losses.append(-torch.cat([right, wrong, *[nothing] * question]).log_softmax(0)[0])
            if question:
                losses.append(-torch.cat([nothing, wrong]).log_softmax(0)[0] * (1 if target is None else 0.3))
            row += 1
        start += len(group.facts)
    return torch.stack(losses).sum() / row


def measure(model: Adapted, held_out: list[Group]) -> dict[str, float]:
    first, answered, silent = [], [], []
    for group in held_out:
        made = vectors(model, group.facts + [text for text, _, _ in group.asked])
        for (_, target, _), row in zip(group.asked, made[len(group.facts) :] @ made[: len(group.facts)].T, strict=True):
            if target is None:
                silent.append(row.max().item())
            else:
                first.append(row.argmax().item() == target)
                answered.append(row.max().item() if first[-1] else -1)
    floor = sorted(silent)[int(0.8 * len(silent))]
    beside_silence = sum(score > floor for score in answered) / len(answered)
    return {"first": round(sum(first) / len(first), 3), "floor": round(floor, 3), "above it": round(beside_silence, 3)}


def train(model: Adapted, epochs: float, rate: float) -> None:
    data, held_out = corpus(held_out=False), groups(corpus(held_out=True), varied=False)

    def epoch() -> list[list[Group]]:
        batches: list[list[Group]] = [[]]
        for group in sorted(groups(data, varied=True), key=lambda _: random.random()):
            if sum(len(one.facts) + len(one.asked) for one in batches[-1]) > TEXTS_A_BATCH - 30:
                batches.append([])
            batches[-1].append(group)
        return batches

    with torch.no_grad():
        print("before:", measure(model, held_out), flush=True)
    fit(model, epoch, lambda batch: _loss(model, batch), lambda: measure(model, held_out), epochs, rate)


def untrained() -> Adapted:
    return Adapted(MINILM)
