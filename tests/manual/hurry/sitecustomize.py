"""Cuts every training run of a process short, whatever budget its example gives it."""

from glassrnn.training import RunOptions

RunOptions.share_done = lambda self, epochs, seconds: seconds / 0.3
