"""The token tagger that marks the statements of a turn."""

from collections.abc import Sequence
from functools import cached_property

from stilltrue.domain.extraction.marks import Mark, Said
from stilltrue.infra.models.assembly import version
from stilltrue.infra.models.loader import encoder
from stilltrue.infra.models.windows import windows


class LocalTagger:
    def __init__(self, folder: str | None = None) -> None:
        self._folder = folder

    @cached_property
    def name(self) -> str:
        return f"tagger {version('tagger')}"

    def tag(self, turns: Sequence[Said], client: str | None) -> list[Mark] | None:
        """Raises UnavailableError when the model cannot be loaded."""
        from stilltrue.infra.models.spans import FOREIGN, marks

        model, found = encoder("tagger", self._folder), list[Mark]()
        for number, window in enumerate(windows(model.vocabulary, turns, client)):
            [scores] = model.run([window.tokens])
            if scores[0, FOREIGN].item() <= 0:
                found += marks(window, scores, turns)
            elif not number:
                return None
        return found
