"""All that a run needs to go on from where it stopped."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from glassrnn.arrays import Floats
from glassrnn.errors import TrainingError
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.model_file import ModelFile, read_model, reporting_damage
from glassrnn.training.adam import Adam

KIND = "checkpoint"
DISPOSABLE_SECONDS = 60


@dataclass
class History:
    """Where a run stands. Each validation adds a point, with the losses and the error rate."""

    epoch: int = 0
    batch: int = 0
    steps: int = 0
    items: int = 0
    seconds: float = 0.0
    points: list[dict[str, float]] = field(default_factory=list)

    @property
    def best(self) -> dict[str, float]:
        return min(self.points, key=lambda point: point["validation_loss"])


def save_checkpoint(
    path: PathLike, fingerprint: str, history: History, adam: Adam, best: dict[str, Floats]
) -> None:
    tensors = {f"best.{name}": values for name, values in best.items()}
    for name, parameter in adam.parameters.items():
        tensors |= {f"value.{name}": parameter.value, f"moments.{name}": adam.moments[name]}
    config = {"fingerprint": fingerprint, "history": asdict(history)}
    ModelFile(KIND, config, {}, tensors).write(path)


def check_disposable(path: PathLike) -> None:
    """Refuse to start over a checkpoint that holds real work."""
    if not Path(path).exists():
        return
    with reporting_damage(path):
        seconds = read_model(Path(path), KIND).config["history"]["seconds"]
    if seconds > DISPOSABLE_SECONDS:
        raise TrainingError(f"{path}: holds an earlier run; resume it, or delete it to start again")


def load_checkpoint(
    path: PathLike, fingerprint: str, adam: Adam
) -> tuple[History, dict[str, Floats]]:
    """Restore the parameters and the optimizer; return the history and the best weights."""
    if not Path(path).exists():
        raise TrainingError(f"{path}: there is no checkpoint to resume; start without resuming")
    stored = read_model(Path(path), KIND)
    if stored.config.get("fingerprint") != fingerprint:
        raise TrainingError(
            f"{path}: was made with other data, settings or seed; repeat the first command,"
            " or delete the checkpoint to start again"
        )
    with reporting_damage(path):
        history = History(**stored.config["history"])
        for name, parameter in adam.parameters.items():
            parameter.value = stored.tensors[f"value.{name}"]
            adam.moments[name][...] = stored.tensors[f"moments.{name}"]
        adam.steps = history.steps
        names = adam.parameters if history.points else ()
        return history, {name: stored.tensors[f"best.{name}"] for name in names}
