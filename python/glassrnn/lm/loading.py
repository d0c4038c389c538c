"""Opening a language model, from a model file or an ARPA file."""

from glassrnn.errors import check_choice
from glassrnn.lm.model import KIND, LanguageModel
from glassrnn.lm.neural import NeuralModel
from glassrnn.lm.ngram import NgramModel
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.model_file import is_arpa, read_model, reporting_damage
from glassrnn.threads import get_threads
from glassrnn.vocabulary import Vocabulary

PRECISIONS = ("float32", "int8")


def load(
    model: PathLike, *, threads: int | None = None, precision: str = "float32"
) -> LanguageModel:
    """Open a model file or an ARPA file. With `precision="int8"`, a network runs faster."""
    get_threads(threads)
    check_choice("precision", precision, PRECISIONS)
    if is_arpa(model):
        return NgramModel.from_arpa(model, threads)
    stored = read_model(model, KIND, "`glassrnn lm train` makes one")
    with reporting_damage(model):
        vocabulary = Vocabulary(**stored.config["vocabulary"])
        if stored.config["network"]["type"] == "ngram":
            return NgramModel.from_file(stored, vocabulary, threads)
        return NeuralModel.from_file(stored, vocabulary, threads, precision)
