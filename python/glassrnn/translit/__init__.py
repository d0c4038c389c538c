"""Restoring romanized text to its own script."""
