"""Pairs that teach the judge which tools do one job, so that "we use B now" ends A and leaves C alone."""

import random
from collections.abc import Iterator

from training.corpus import DATA
from training.examples import chance

_STANDING = (
    *("We use {}.", "We use {} here.", "We use {} on this project.", "This repo uses {}.", "The project uses {}."),
    *("We're on {}.", "Use {}.", "Always use {} in this codebase.", "They use {}.", "I use {}.", "Uses {}"),
    *("We use {} for {}.", "The team uses {} for {}.", "We use {} in this service.", "Everything goes through {}."),
)
_CHANGED = (
    *(
        "Now we use {}.",
        "We are using {} now.",
        "We use {} these days.",
        "They use {} now.",
        "I use {} now.",
        "Now uses {}",
        "It's {} now.",
    ),
    *("We switched to {}.", "We've moved to {}.", "We migrated to {}.", "We're on {} now.", "Use {} from now on."),
    *("This repo now uses {}.", "We moved over to {} last week.", "We now use {} for {}."),
)
_ADDED = ("We also use {}.", "We're evaluating {}.", "We might move to {}.", "We used {} years ago.")
PAIRS_OF_A_TOOL = 4


def rivalries() -> Iterator[tuple[str, str, str]]:
    """Each label, stored fact and new fact. The standing tool and the wording say nothing of the label."""
    for field in (DATA / "rivals.txt").read_text("utf-8").split("# ")[1:]:
        jobs = {job: tools.split(", ") for job, tools in (line.split(" | ") for line in field.splitlines()[1:])}
        for job, tools in jobs.items():
            for tool in tools * PAIRS_OF_A_TOOL:
                rival = random.choice([one for one in tools if one != tool])
                other = random.choice([one for one in jobs if one != job])
                stored, changed = _said(random.choice(_STANDING), tool, job), random.choice(_CHANGED)
                yield "update", stored, _said(changed, rival, job)
                yield "new", stored, _said(changed, random.choice(jobs[other]), other)
                if chance(0.1):
                    yield "new", stored, _said(random.choice(_ADDED), rival, job)


def _said(wording: str, tool: str, job: str) -> str:
    return wording.format(tool.lower() if chance(0.4) else tool, job)
