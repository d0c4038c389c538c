from importlib.util import find_spec

from glassrnn.errors import InputError


def require_libraries() -> None:
    for name in ("regex", "sacrebleu", "sacremoses", "sentencepiece"):
        if find_spec(name) is None:
            raise InputError(f"translation needs {name}: pip install 'glassrnn[mt]'")
