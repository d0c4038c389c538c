"""All that a run needs to go on from where it stopped."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from glassrnn.arrays import Floats
from glassrnn.errors import TrainingError, check_count, check_range
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.model_file import ModelFile, read_model, reporting_damage
from glassrnn.training.adam import Adam
from glassrnn.training.task import Carrying, Task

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

    def __post_init__(self) -> None:
        for name in ("epoch", "batch", "steps", "items"):
            check_count(name, getattr(self, name), 0, 2**62)
        check_range("seconds", self.seconds, 0, 2**62)

    @property
    def best(self) -> dict[str, float]:
        return min(self.points, key=lambda point: point["validation_loss"])


def save_checkpoint(
    path: PathLike,
    fingerprint: str,
    history: History,
    adam: Adam,
    best: dict[str, Floats],
    task: Task,
) -> None:
    tensors = {f"best.{name}": values for name, values in best.items()}
    for name, parameter in adam.parameters.items():
        tensors |= {f"value.{name}": parameter.value, f"moments.{name}": adam.moments[name]}
    if isinstance(task, Carrying):
        tensors |= {f"carried.{index}": part for index, part in enumerate(task.carried)}
    config = {"fingerprint": fingerprint, "history": asdict(history)}
    ModelFile(KIND, config, {}, tensors).write(path)


def check_disposable(path: PathLike) -> None:
    """Refuse to start over a checkpoint that holds real work."""
    if not Path(path).exists():
        return
    with reporting_damage(path):
        seconds = History(**read_model(Path(path), KIND).config["history"]).seconds
    if seconds > DISPOSABLE_SECONDS:
        raise TrainingError(f"{path}: holds an earlier run; resume it, or delete it to start again")


def load_checkpoint(
    path: PathLike, fingerprint: str, adam: Adam, task: Task
) -> tuple[History, dict[str, Floats]]:
    """Restore the parameters, optimizer and task; return the history and the best weights."""
    if not Path(path).exists():
        raise TrainingError(f"{path}: there is no checkpoint to resume; start without resuming")
    stored = read_model(Path(path), KIND)
    if stored.config.get("fingerprint") != fingerprint:
        raise TrainingError(
            f"{path}: was made with other data, settings or seed; repeat the first command,"
            " or delete the checkpoint to start again"
        )
    with reporting_damage(path):

        def tensor(name: str, shape: tuple[int, ...]) -> Floats:
            if stored.tensors[name].shape != shape:
                raise ValueError(f"{name} has shape {stored.tensors[name].shape}, not {shape}")
            return stored.tensors[name]

        history = History(**stored.config["history"])
        for name, parameter in adam.parameters.items():
            parameter.value = tensor(f"value.{name}", parameter.shape)
            adam.moments[name][...] = tensor(f"moments.{name}", adam.moments[name].shape)
        adam.steps = history.steps
        if isinstance(task, Carrying):
            parts = sum(name.startswith("carried.") for name in stored.tensors)
            task.carried = [stored.tensors[f"carried.{index}"] for index in range(parts)]
        kept = adam.parameters.items() if history.points else ()
        return history, {name: tensor(f"best.{name}", own.shape) for name, own in kept}
