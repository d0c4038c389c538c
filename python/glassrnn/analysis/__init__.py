"""What each neuron of a recurrent network knows. docs/explain.md is the manual."""

from glassrnn.analysis.explanation import Explanation
from glassrnn.analysis.histograms import BinCounter, Histograms, Range, hellinger
from glassrnn.analysis.layers import layer_subject
from glassrnn.analysis.report import Report, explain
from glassrnn.analysis.scores import Scores, compare
from glassrnn.analysis.subject import Readout, Subject

__all__ = [
    "BinCounter",
    "Explanation",
    "Histograms",
    "Range",
    "Readout",
    "Report",
    "Scores",
    "Subject",
    "compare",
    "explain",
    "hellinger",
    "layer_subject",
]
