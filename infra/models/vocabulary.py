"""Text as token ids."""

from collections.abc import Sequence

# Far more than a model reads, so that a huge text is not tokenized only to be cut.
MAX_CHARACTERS = 4096
_TOKENS_OF_A_WORD = 8


class Vocabulary:
    """A tokenizer that is safe to share between threads. Users' text never becomes one of its special tokens."""

    def __init__(self, file: str) -> None:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(file)
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self.start, self.separator = self._tokenizer.encode("").ids

    def tokens(self, text: str, most: int) -> list[int]:
        clean = text[:MAX_CHARACTERS].encode(errors="replace").decode()
        return list(self._tokenizer.encode(clean, add_special_tokens=False, encode_special_tokens=True).ids[:most])

    def word(self, word: str, *, attached: bool) -> list[int]:
        """At least one token. Punctuation that is `attached` to the word before has a token of its own."""
        if attached and word.isascii() and (token := self._tokenizer.token_to_id(word)) is not None:
            return [token]
        return self.tokens(word, _TOKENS_OF_A_WORD) or self.tokens("?", 1)

    def sequence(self, parts: Sequence[list[int]]) -> list[int]:
        return [self.start, *(token for part in parts for token in (*part, self.separator))]
