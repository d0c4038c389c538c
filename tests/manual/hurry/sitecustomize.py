"""Gives every training run of a process a small budget, whatever its example asks for."""

import os

from glassrnn.training import RunOptions

RunOptions.share_done = lambda self, epochs, seconds: epochs / float(os.environ["EPOCHS"])
