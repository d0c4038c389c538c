"""The one model format: safetensors, with a JSON header under the metadata key `glassrnn`."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from glassrnn import _core
from glassrnn.errors import ModelFileError
from glassrnn.storage.atomic import PathLike, write_file

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent.parent / "data" / "models"
_OVERFLOWING = 1e31  # sums of such weights would leave float32's range
_SIGNS_OF_DAMAGE = (
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


class ModelFile(NamedTuple):
    kind: str
    config: dict[str, Any]  # all that is needed, besides the tensors, to run the model
    card: dict[str, Any]  # for people: data, credits, licence, scores
    tensors: dict[str, NDArray[Any]]

    def checksum(self) -> str:
        described = [self.kind, self.config, self.card]
        digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
        for name, tensor in sorted(self.tensors.items()):
            digest.update(f"{name}{tensor.dtype.str}{tensor.shape}".encode())
            digest.update(np.ascontiguousarray(tensor).data)
        return digest.hexdigest()

    def write(self, path: PathLike) -> None:
        # Through JSON and back, so that the checksum sees the keys as a reader will.
        config, card = json.loads(json.dumps([self.config, self.card]))
        tensors = {name: np.ascontiguousarray(tensor) for name, tensor in self.tensors.items()}
        stored = ModelFile(self.kind, config, card, tensors)
        _check_finite(stored, path)
        header = {"version": FORMAT_VERSION, "kind": self.kind, "config": config, "card": card}
        metadata = {"glassrnn": json.dumps({**header, "checksum": stored.checksum()})}
        write_file(path, safetensors.numpy.save(tensors, metadata))


def bundled_models() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.safetensors"))


def find_model(model: PathLike, advice: str | None = None) -> Path:
    """A bundled name wins over a file of that name, which `./hy` or a Path still reaches."""
    if isinstance(model, str) and model in bundled_models():
        return BUNDLED / f"{model}.safetensors"
    if not Path(model).is_file():
        advice = advice or f"the bundled models are {', '.join(bundled_models())}"
        raise ModelFileError(f"{model}: no such model file; {advice}")
    return Path(model)


def peek_kind(path: PathLike) -> str:
    """The kind that the header claims. Empty for any trouble, which `read_model` then names."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return str(json.loads(file.metadata()["glassrnn"])["kind"])
    except (safetensors.SafetensorError, OSError, *_SIGNS_OF_DAMAGE):
        return ""


def is_arpa_name(path: PathLike) -> bool:
    return str(path).lower().endswith(".arpa")


def is_arpa(path: PathLike) -> bool:
    """Whether this is another tool's n-gram file: by its name, or by the header near its start."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return is_arpa_name(path) or b"\\data\\" in file.read(4096).split()


def read_model(model: PathLike, kind: str | None = None, advice: str | None = None) -> ModelFile:
    """Read and verify a model; with `kind`, refuse any other. `advice` is for a missing file."""
    path = find_model(model, advice)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if "glassrnn" not in metadata:
                raise ModelFileError(f"{model}: a safetensors file, but not a glassrnn model")
            with reporting_damage(model):
                header = json.loads(metadata["glassrnn"])
                # First, since a later format may hold tensors that this one cannot read.
                _check_version(header["version"], model)
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise ModelFileError(f"{model}: not a model file, or one cut short ({error})") from None
    with reporting_damage(model):
        stored = ModelFile(header["kind"], dict(header["config"]), dict(header["card"]), tensors)
        if stored.checksum() != header["checksum"]:
            raise ModelFileError(f"{model}: damaged: its checksum does not match; copy it again")
        if not stored.kind.isprintable():
            raise ValueError(f"{stored.kind!r:.40} is no kind of model")
    if kind not in (None, stored.kind):
        raise ModelFileError(f"{model}: holds a {stored.kind} model, but this needs a {kind} model")
    _check_finite(stored, model)
    return stored


@contextmanager
def reporting_damage(model: PathLike) -> Iterator[None]:
    """Turn whatever goes wrong while a file's contents are interpreted into an error about it."""
    _core.isa()  # a wrong GLASSRNN_ISA must not pass for damage
    try:
        yield
    except ModelFileError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
        raise ModelFileError(f"{model}: damaged: {cause}") from None


def _check_version(version: object, model: PathLike) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"{version!r:.40} is no format version")
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"{model}: has format version {version}, but this glassrnn reads"
            f" version {FORMAT_VERSION}; upgrade glassrnn"
        )


def _check_finite(stored: ModelFile, path: PathLike) -> None:
    for name, tensor in stored.tensors.items():
        if tensor.dtype.kind == "f" and not float(np.abs(tensor).max(initial=0)) < _OVERFLOWING:
            raise ModelFileError(f"{path}: the weights {name!r} hold NaN, infinity or a huge value")
