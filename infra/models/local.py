"""The three models that run in this process."""

from dataclasses import dataclass

from stilltrue.infra.models.bases import BASES
from stilltrue.infra.models.embedder import Embedder
from stilltrue.infra.models.judge import LocalJudge
from stilltrue.infra.models.loader import encoder
from stilltrue.infra.models.tagger import LocalTagger
from stilltrue.infra.settings.models import ModelSettings


@dataclass(frozen=True, slots=True)
class Fetched:
    role: str
    base: str
    revision: str
    file: str


class Models:
    """Each is loaded on first use."""

    def __init__(self, settings: ModelSettings) -> None:
        self._folder = settings.folder
        self.embedder = Embedder(settings.embedder, settings.folder)
        self.judge = LocalJudge(settings.folder)
        self.tagger = LocalTagger(settings.folder)

    def fetch(self) -> list[Fetched]:
        """Load each model now. Raises UnavailableError for the first that cannot be had."""
        self.embedder.embed([""])
        files = {role: encoder(role, self._folder).file for role in BASES}
        return [Fetched(role, base.name, base.revision, files[role]) for role, base in BASES.items()]

    def forget(self) -> None:
        """Drop every cached text, as an erasure must."""
        self.embedder.forget()
        self.judge.forget()
