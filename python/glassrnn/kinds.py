"""`load` and `export` for a model of any kind. A kind's package is imported only when needed."""

import os
from importlib import import_module
from typing import Any, Literal, overload

from glassrnn.errors import InputError, require_extra
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.model_file import bundled_models, is_arpa, peek_kind
from glassrnn.translit.model import Transliterator
from glassrnn.translit.model import load as load_transliterator

LOADERS = {"language": "glassrnn.lm", "translation": "glassrnn.mt"}
EXPORTERS = {"translit": "glassrnn.translit.export", "language": "glassrnn.lm.export"}


@overload
def load(
    model: Literal["hy", "hy-ref", "ru", "el", "ar", "hi"] = ..., **options: Any
) -> Transliterator: ...
@overload
def load(model: PathLike, **options: Any) -> Any: ...
def load(model: PathLike = "hy", **options: Any) -> Any:
    """Open a bundled model (hy, hy-ref, ru, el, ar, hi), a model file or an ARPA file.

    Every kind takes `threads` and `precision`; without `threads`, each call uses the default of
    `set_threads`. For transliteration, `dictionary` is a table or a mapping of words that override
    the model, and `convert_all` keeps no word in Latin letters.
    """
    if model not in bundled_models():
        package = LOADERS.get("language" if is_arpa(model) else peek_kind(model))
        if package:
            return import_module(package).load(model, **options)
    return load_transliterator(model, **options)


def export(model: Any, path: PathLike) -> None:
    """Write a model's network as ONNX, with its vocabulary in the metadata."""
    loaded = load(model) if isinstance(model, str | os.PathLike) else model
    if loaded.kind not in EXPORTERS:
        raise InputError("only transliterators and recurrent language models can be exported")
    require_extra("onnx", "exporting", "onnx")
    import_module(EXPORTERS[loaded.kind]).export(loaded, path)
