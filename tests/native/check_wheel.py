"""Run under an emulated CPU: the installed package picks the named kernels, and they work."""

import sys
from pathlib import Path

import glassrnn
import numpy as np
from glassrnn.training import Adam

sys.path.insert(0, str(Path(__file__).parent.parent))
import reference

assert "site-packages" in glassrnn.__file__, glassrnn.__file__
assert glassrnn.info()["isa"] == sys.argv[1], glassrnn.info()
for precision in ("int8", "float32"):
    restored = glassrnn.load(precision=precision)("es sirum em Deep Learning")
    assert restored == "ես սիրում եմ Deep Learning", restored

x = np.random.default_rng(0).normal(size=(5, 6))
for cell in reference.LAYERS:
    layer = reference.new_layer(cell, 6, 19)
    (y, _), backprop = layer.forward(x)
    expected, _ = reference.run(cell, layer.state_dict(), x, [5], np.zeros((2, 1, 1, 19)))
    np.testing.assert_allclose(y, expected, atol=1e-5)
    backprop(y)
    Adam(layer).step(0.001)
    assert (layer(x)[0] ** 2).sum() < (y**2).sum()
print(f"{sys.argv[1]}: the wheel works")
