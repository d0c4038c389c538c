"""Fast recurrent networks for CPUs that you can see into.

>>> import glassrnn
>>> glassrnn.load("hy")("barev dzez")
'բարև ձեզ'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from glassrnn import nn
from glassrnn.about import info
from glassrnn.errors import InputError, ModelFileError, TrainingError
from glassrnn.kinds import export, load
from glassrnn.threads import get_threads, set_threads
from glassrnn.translit.model import Transliterator

if TYPE_CHECKING:
    from glassrnn import lm, mt
    from glassrnn.analysis.histograms import hellinger
    from glassrnn.analysis.report import explain
    from glassrnn.translit.aligner import align
    from glassrnn.translit.evaluate import evaluate
    from glassrnn.translit.files import restore_files
    from glassrnn.translit.romanizer import romanize
    from glassrnn.translit.train import train

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "ModelFileError",
    "TrainingError",
    "Transliterator",
    "align",
    "evaluate",
    "explain",
    "export",
    "get_threads",
    "hellinger",
    "info",
    "lm",
    "load",
    "mt",
    "nn",
    "restore_files",
    "romanize",
    "set_threads",
    "train",
]

# Imported on first use, since restoring text needs none of numba, matplotlib and the like.
_LAZY = {
    "align": "translit.aligner",
    "evaluate": "translit.evaluate",
    "explain": "analysis.report",
    "hellinger": "analysis.histograms",
    "restore_files": "translit.files",
    "romanize": "translit.romanizer",
    "train": "translit.train",
}


def __getattr__(name: str) -> Any:
    if name in ("lm", "mt"):
        return import_module(f"glassrnn.{name}")
    if name not in _LAZY:
        raise AttributeError(f"module 'glassrnn' has no attribute {name!r}")
    return getattr(import_module(f"glassrnn.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
