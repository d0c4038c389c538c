"""Between text and token ids: a word vocabulary, or sentencepiece's subwords."""

import base64
import io
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from glassrnn.arrays import Ids, Lengths
from glassrnn.errors import InputError
from glassrnn.vocabulary import END, UNKNOWN, Vocabulary

MOST_WORDS, MOST_SUBWORDS = 30_000, 16_000
MOST_LINES_FOR_SUBWORDS = 200_000
WORD_START = "▁"
_RESERVED = str.maketrans("▁▅\0", "   ")  # by sentencepiece


class Words:
    """Whatever stands between spaces is a token, and all rare ones are the unknown token."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    @classmethod
    def of_text(cls, lines: Sequence[str], size: int | None) -> Self:
        words = cls(Vocabulary.of_text(lines, "word", size or MOST_WORDS))
        if size is not None:
            return words
        counts = words.counts(lines)
        # Words seen once teach the network what an unknown one is like, if it can spare them.
        if (once := np.count_nonzero(counts == 1)) * 10 < counts.sum():
            return cls(Vocabulary("word", words.vocabulary.tokens[: len(words) - once]))
        return words

    def __len__(self) -> int:
        return len(self.vocabulary)

    def counts(self, lines: Sequence[str]) -> Lengths:
        """How often each word occurs; the end and the unknown token are no words."""
        return np.bincount(self.vocabulary.stream(lines))[UNKNOWN + 1 :]

    def split(self, line: str) -> list[str]:
        return list(self.vocabulary.split(line))

    def ids(self, line: str) -> Ids:
        return np.maximum(self.vocabulary.look_up(self.split(line)), UNKNOWN)

    def text(self, ids: Sequence[int]) -> str:
        return " ".join(self.names(ids))

    def names(self, ids: Sequence[int]) -> list[str]:
        return [self.vocabulary.tokens[index] for index in ids]

    def stored(self) -> list[str]:
        return self.vocabulary.tokens

    @classmethod
    def from_stored(cls, stored: list[str]) -> Self:
        return cls(Vocabulary("word", stored))


class Subwords:
    """Byte-pair pieces, which spell out any word whose letters the training text had."""

    def __init__(self, model: bytes) -> None:
        import sentencepiece

        self._pieces: Any = sentencepiece.SentencePieceProcessor()
        try:
            self._pieces.load_from_serialized_proto(model)
            self._pieces.id_to_piece(list(range(len(self))))  # each must be UTF-8
        except (RuntimeError, UnicodeDecodeError):
            raise InputError("its subword vocabulary cannot be read") from None

    @classmethod
    def of_text(cls, lines: Sequence[str], size: int | None, split_already: bool) -> Self:
        import sentencepiece

        sample = [
            line.translate(_RESERVED)
            for line in lines[:: len(lines) // MOST_LINES_FOR_SUBWORDS + 1]
        ]
        if not any(line.strip() for line in sample):
            raise InputError("one side of the pairs has no words")
        words = sum(line.count(" ") + 1 for line in lines)
        letters = len(set().union(*sample))
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sample),
            model_writer=model,
            model_type="bpe",
            # More text can teach more pieces, but each one slows the output layer.
            vocab_size=max(size or min(int(6 * words**0.5) + 300, MOST_SUBWORDS), letters + 3),
            hard_vocab_limit=False,
            max_sentence_length=1 << 20,  # bytes; it skips longer lines
            character_coverage=1.0,
            normalization_rule_name="identity",
            split_by_unicode_script=not split_already,
            eos_id=END,
            unk_id=UNKNOWN,
            bos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
        return cls(model.getvalue())

    def __len__(self) -> int:
        return int(self._pieces.get_piece_size())

    def split(self, line: str) -> list[str]:
        return _shown(self._pieces.encode(line, out_type=str))

    def ids(self, line: str) -> Ids:
        return np.array(self._pieces.encode(line), np.int32)

    def text(self, ids: Sequence[int]) -> str:
        return str(self._pieces.decode(list(ids)))

    def names(self, ids: Sequence[int]) -> list[str]:
        return _shown(self._pieces.id_to_piece(list(ids)))

    def stored(self) -> str:
        return base64.b64encode(self._pieces.serialized_model_proto()).decode()

    @classmethod
    def from_stored(cls, stored: str) -> Self:
        return cls(base64.b64decode(stored, validate=True))


def _shown(pieces: Sequence[str]) -> list[str]:
    """A piece that goes on with a word starts with a dot: o ·bama."""
    return [piece[1:] or piece if piece[0] == WORD_START else "·" + piece for piece in pieces]
