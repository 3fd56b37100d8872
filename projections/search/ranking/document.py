"""One memory, as much of it as a search reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from stilltrue.domain.dates import MONTH_NAMES
from stilltrue.domain.terms import spelt_out, terms

Embed = Callable[[Sequence[str]], NDArray[np.float32]]

_ATTRIBUTE_WEIGHT = 0.5


@dataclass(frozen=True, slots=True)
class Document:
    """A fact, or with `said_at` a turn of the conversation that `subject` names."""

    text: str
    subject: str
    attribute: str | None = None
    speaker: str | None = None
    said_at: datetime | None = None
    order: int = 0
    """Its place in the log, which settles ties."""

    @property
    def name(self) -> str:
        """Whom a question would name to ask for this."""
        return self.speaker or self.subject

    @property
    def passage(self) -> str:
        """What the models read."""
        lead = self.speaker if self.said_at else spelt_out(self.attribute or "")
        return f"{lead}: {self.text}" if lead else self.text

    def terms(self, stem: Stemmer) -> list[str]:
        if said := self.said_at:
            return terms(f"{self.text} {said.day} {MONTH_NAMES[said.month - 1]} {said.year}", stem)
        return terms(self.passage, stem)

    @property
    def to_embed(self) -> list[str]:
        return [self.passage] if self.said_at or not self.attribute else [self.passage, spelt_out(self.attribute)]

    def vector(self, embed: Embed) -> NDArray[np.float32]:
        """A question tends to resemble an attribute's name more than its value, so the name counts once more."""
        passage, *attribute = embed(self.to_embed)
        mixed = passage + _ATTRIBUTE_WEIGHT * sum(attribute)
        return np.asarray(mixed / np.linalg.norm(mixed), dtype=np.float32)
