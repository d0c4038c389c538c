"""Checking a gradient by finite differences."""

import numpy as np


def assert_slopes(loss, values, gradients, step, tolerance):
    """Compares each gradient with the loss's slope along random directions."""
    rng = np.random.default_rng(0)
    for name, gradient in gradients.items():
        assert np.any(gradient), name
        for direction in rng.normal(size=(3, *gradient.shape)):
            ahead, behind = (
                loss(values | {name: values[name] + sign * step * direction}) for sign in (1, -1)
            )
            error = (ahead - behind) / (2 * step) - (gradient * direction).sum()
            assert abs(error) < tolerance * np.linalg.norm(gradient), name
