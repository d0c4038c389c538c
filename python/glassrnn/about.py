"""What this installation runs on, and what a model file holds."""

from typing import Any

from glassrnn import _core
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.model_file import FORMAT_VERSION, bundled_models, find_model, read_model
from glassrnn.threads import get_threads


def info(model: PathLike | None = None) -> dict[str, Any]:
    """The kernel set in use and the default thread count; with a model, also its card."""
    facts: dict[str, Any] = {
        "isa": _core.isa(),
        "supported_isas": _core.supported_isas(),
        "threads": get_threads(),
        "bundled_models": bundled_models(),
    }
    if model is not None:
        stored = read_model(model)
        weights = [tensor for tensor in stored.tensors.values() if tensor.dtype.kind == "f"]
        facts |= {
            "model": str(model),
            "kind": stored.kind,
            "format_version": FORMAT_VERSION,
            "bytes": find_model(model).stat().st_size,
            "parameters": sum(tensor.size for tensor in weights),
            "network": stored.config.get("network"),
            "card": stored.card,
        }
    return facts
