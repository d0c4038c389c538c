"""The one trainer. A model takes part by providing a Task."""

from glassrnn.training.adam import Adam
from glassrnn.training.checkpoint import History
from glassrnn.training.task import Optimization, RunOptions, Tally, Task, take_settings
from glassrnn.training.trainer import fit

__all__ = ["Adam", "History", "Optimization", "RunOptions", "Tally", "Task", "fit", "take_settings"]
