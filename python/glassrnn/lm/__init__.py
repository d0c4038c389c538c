"""Language models over words or characters: n-gram, window, Elman, GRU and LSTM.

model = glassrnn.lm.train("corpus.txt", type="lstm", minutes=5)
model.next("i am writing a")
"""

from glassrnn.lm.loading import load
from glassrnn.lm.model import Evaluation, LanguageModel, Scorer
from glassrnn.lm.neural import NeuralModel
from glassrnn.lm.ngram import NgramModel
from glassrnn.lm.training import train

__all__ = ["Evaluation", "LanguageModel", "NeuralModel", "NgramModel", "Scorer", "load", "train"]
