"""Everything that makes up a transliteration model, to and from its file."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from glassrnn.storage.model_file import ModelFile
from glassrnn.translit.network import Network, Shape
from glassrnn.translit.vocabulary import BASE_ALPHABET, Vocabulary
from glassrnn.translit.word_model import Search, WordModel

KIND = "translit"


@dataclass(frozen=True)
class Parts:
    network: Network  # in float32
    vocabulary: Vocabulary
    words: WordModel
    search: Search
    rules: dict[str, Any]  # the rule file, or the one learned from pairs
    card: dict[str, Any]

    def to_file(self) -> ModelFile:
        config = {
            "network": self.network.shape._asdict(),
            "vocabulary": asdict(self.vocabulary),
            "search": self.search._asdict(),
            "rules": self.rules,
        }
        words: dict[str, Any] = {"words.keys": self.words.keys, "words.values": self.words.values}
        return ModelFile(KIND, config, self.card, {**self.network.state_dict(), **words})

    @classmethod
    def from_file(cls, stored: ModelFile) -> Self:
        config, tensors = stored.config, dict(stored.tensors)
        vocabulary = Vocabulary(**config["vocabulary"])
        if not vocabulary.alphabet.startswith(BASE_ALPHABET):
            raise ValueError("its alphabet lacks the Latin letters")
        words = WordModel(tensors.pop("words.keys"), tensors.pop("words.values"))
        if words.keys.ndim != 1 or words.values.shape != words.keys.shape:
            raise ValueError("its word model's keys and values differ in shape")
        if np.any(words.keys[1:] <= words.keys[:-1]):
            raise ValueError("its word model is not sorted")
        shape = Shape(**config["network"])
        network = Network(len(vocabulary.alphabet), len(vocabulary.labels), shape)
        network.load_state_dict(tensors)
        search = Search(**config["search"])
        return cls(network, vocabulary, words, search, dict(config["rules"]), stored.card)
