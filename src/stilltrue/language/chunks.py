"""A thread in pieces that fit a small context."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stilltrue.domain.extraction import Turn
from stilltrue.domain.extraction.masking import own_words

CHUNK_CHARACTERS = 6000
PIECE_CHARACTERS = 1500
OVERLAP_PIECES = 2
# A turn's number, speaker and role take room too, which bounds a chunk of very short turns.
_FRAME_CHARACTERS = 120


@dataclass(frozen=True)
class Piece:
    """Turn number `at`, or part of it if it is long. It is `context` if it has been read before."""

    at: int
    text: str
    context: bool


def chunks(turns: Sequence[Turn]) -> Iterator[list[Piece]]:
    """Each chunk opens with the end of the one before. Tool output is never sent, so it can give no orders."""
    chunk: list[Piece] = []
    size = 0
    for at, turn in enumerate(turns):
        for text in _parts(own_words(turn.text)) if turn.spoken else ():
            if size + len(text) > CHUNK_CHARACTERS:
                yield from _if_new(chunk)
                chunk = [Piece(piece.at, piece.text, context=True) for piece in chunk[-OVERLAP_PIECES:]]
                size = sum(len(piece.text) + _FRAME_CHARACTERS for piece in chunk)
            chunk.append(Piece(at, text, turn.read))
            size += len(text) + _FRAME_CHARACTERS
    yield from _if_new(chunk)


def _if_new(chunk: list[Piece]) -> list[list[Piece]]:
    return [] if all(piece.context for piece in chunk) else [chunk]


def _parts(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + PIECE_CHARACTERS
        if end < len(text):
            breaks = (text.rfind(mark, start + PIECE_CHARACTERS // 2, end) for mark in ("\n", ". ", "。", " "))
            end = next((found + 1 for found in breaks if found > 0), end)
        if part := text[start:end].strip():
            yield part
        start = end
