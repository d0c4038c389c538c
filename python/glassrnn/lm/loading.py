"""Opening a language model, from a model file or an ARPA file."""

from pathlib import Path

from glassrnn import _core
from glassrnn.errors import InputError, ModelFileError
from glassrnn.lm.model import KIND, LanguageModel
from glassrnn.lm.neural import NeuralModel
from glassrnn.lm.ngram import NgramModel
from glassrnn.lm.vocabulary import Vocabulary
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.model_file import bundled_models, is_arpa, read_model, reporting_damage
from glassrnn.threads import get_threads

PRECISIONS = ("float32", "int8")


def load(
    model: PathLike, *, threads: int | None = None, precision: str = "float32"
) -> LanguageModel:
    """Open a model file or an ARPA file. With `precision="int8"`, a network runs faster."""
    get_threads(threads)
    if precision not in PRECISIONS:
        raise InputError(f"precision must be {' or '.join(PRECISIONS)}, not {precision!r}")
    _core.isa()  # a wrong GLASSRNN_ISA must not pass for a damaged model
    if is_arpa(model):
        return NgramModel.from_arpa(model, threads)
    if not Path(model).is_file() and model not in bundled_models():
        raise ModelFileError(f"{model}: no such model file; `glassrnn lm train` makes one")
    stored = read_model(model, KIND)
    with reporting_damage(model):
        vocabulary = Vocabulary(**stored.config["vocabulary"])
        if stored.config["network"]["type"] == "ngram":
            return NgramModel.from_file(stored, vocabulary, threads)
        return NeuralModel.from_file(stored, vocabulary, threads, precision)
