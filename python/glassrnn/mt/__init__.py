"""Translation: a GRU decoder over a GRU, a grConv or attention. It needs the `mt` extra."""

from glassrnn.mt.evaluation import evaluate
from glassrnn.mt.model import Translation, Translator, load
from glassrnn.mt.training import train

__all__ = ["Translation", "Translator", "evaluate", "load", "train"]
