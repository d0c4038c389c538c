"""An application that uses all of glassrnn, and writes what changed around it to changes.json."""

import ctypes
import gc
import json
import locale
import logging
import os
import pickle
import random
import signal
import sys
import threading
import warnings
from pathlib import Path

# What these do when first imported is their own affair.
import matplotlib.figure
import numba
import numpy as np
import onnx  # noqa: F401
import sacrebleu  # noqa: F401
import sacremoses  # noqa: F401


def open_files():
    return [str(link.resolve()) for link in Path("/proc/self/fd").iterdir() if link.exists()]


def surroundings():
    subnormal = np.full(4, 1e-39, np.float32)
    return {
        "warnings": (warnings.filters[:], warnings.showwarning),
        "logging": (logging.root.level, logging.root.handlers[:], logging.root.manager.disable),
        "random": (random.getstate(), pickle.dumps(np.random.get_state())),
        "numpy": (np.geterr(), np.geterrcall(), np.get_printoptions()),
        "matplotlib": (repr(matplotlib.rcParams), matplotlib.get_backend(auto_select=False)),
        "pyplot": "matplotlib.pyplot" in sys.modules,
        "numba": {key: value for key, value in vars(numba.config).items() if key.isupper()},
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "blocked signals": signal.pthread_sigmask(signal.SIG_BLOCK, []),
        "environment": dict(os.environ),
        "process": (Path.cwd(), os.sched_getaffinity(0), locale.setlocale(locale.LC_ALL)),
        "open files": [name for name in open_files() if not name.endswith(".ttf")],  # matplotlib's
        "floating point": (ctypes.CDLL("libm.so.6").fegetround(), (subnormal * 2).tobytes()),
        "streams": [
            (stream, stream.encoding, stream.errors) for stream in (sys.stdout, sys.stderr)
        ],
        "interpreter": (sys.getrecursionlimit(), sys.getswitchinterval(), sys.path[:]),
        "hooks": (sys.excepthook, threading.excepthook, sys.gettrace(), sys.meta_path[:]),
        "collector": (gc.isenabled(), gc.get_threshold()),
        "python threads": threading.enumerate(),
    }


def use_everything():
    import glassrnn
    from lm_texts import meal_lines
    from model_kinds import KINDS
    from mt_texts import PAIRS

    for kind in KINDS:
        model = kind.load()
        kind.call(model, kind.texts)
        for method in kind.methods:
            method(model, kind.texts[0])
    native = ["բարև ձեզ", "ծառ և տուն", "շատ լավ"] * 10
    pairs = list(zip(glassrnn.romanize(native, "hy"), native, strict=True))
    model = glassrnn.train(native, rules="hy", pairs=pairs, hidden=8, epochs=1, curve="loss.png")
    model.save("model")
    glassrnn.info("model")
    glassrnn.evaluate(model, native)
    glassrnn.export(model, "model.onnx")
    glassrnn.explain(model, "t", "ծ", text=native * 5).save("report.html")
    glassrnn.hellinger(np.eye(3), np.ones((2, 3)))
    glassrnn.lm.train(meal_lines(20), type="ngram").save("model.arpa")
    glassrnn.lm.train(meal_lines(20), hidden=8, epochs=1).neighbors("cat")
    glassrnn.load("model.arpa").sample()
    glassrnn.mt.evaluate(glassrnn.mt.train(PAIRS, hidden=8, embedding=8, epochs=1), PAIRS)


before = surroundings()
use_everything()
changes = {key: [before[key], now] for key, now in surroundings().items() if now != before[key]}
Path("changes.json").write_text(json.dumps(changes, default=repr))
