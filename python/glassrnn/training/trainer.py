"""The training loop: budget, schedule, validation, best weights and checkpoints."""

import math
import time

import numpy as np

from glassrnn.arrays import Floats
from glassrnn.errors import TrainingError
from glassrnn.storage.atomic import check_writable
from glassrnn.storage.pictures import picture_format, save_picture
from glassrnn.threads import using_threads
from glassrnn.training.adam import Adam
from glassrnn.training.checkpoint import History, check_disposable, load_checkpoint, save_checkpoint
from glassrnn.training.progress import Display, display
from glassrnn.training.task import RunOptions, Tally, Task

CHECKPOINT_SECONDS = 20.0
MOST_VALIDATIONS = 20
FEWEST_STEPS_BETWEEN_VALIDATIONS = 100
_EPOCH_STREAM, _STEP_STREAM = 1, 2


def fit(task: Task, options: RunOptions) -> History:
    """Train until the budget is spent, and leave the best weights in `task.network`.

    The checkpoint stays on disk: delete it once the model is saved.
    """
    if options.curve is not None:
        picture_format(options.curve)
    run = _Run(task, options)
    task.network.set_precision(options.product_precision)
    try:
        with (
            using_threads(options.threads),
            np.errstate(over="ignore", invalid="ignore"),  # the loss reports these
            display(task.unit, options.progress) as shown,
        ):
            run.train(shown)
    finally:
        task.network.set_precision("float32")
    task.network.load_state_dict(run.best)
    if options.curve is not None:
        from glassrnn.training.curve import draw_curve

        save_picture(draw_curve(run.history, task.unit), options.curve)
    return run.history


class _Run:
    def __init__(self, task: Task, options: RunOptions) -> None:
        self.task, self.options, settings = task, options, task.optimization
        self.adam = Adam(
            task.network,
            weight_decay=settings.weight_decay,
            max_norm=settings.max_norm,
            betas=settings.betas,
        )
        self.fingerprint = f"{task.fingerprint} seed {options.seed}"
        self.history = History()
        self.best: dict[str, Floats] = {}
        self.recent = Tally()  # since the last validation
        if (path := options.checkpoint) is not None:
            check_writable(path)
            if options.resume:
                self.history, self.best = load_checkpoint(path, self.fingerprint, self.adam, task)
            else:
                check_disposable(path)
        self.started = time.monotonic() - self.history.seconds
        self.saved = self.history.seconds

    def train(self, shown: Display) -> None:
        history, options = self.history, self.options
        share = options.share_done(history.epoch, history.seconds)
        while share < 1:
            batches = self.task.epoch(options.rng(_EPOCH_STREAM, history.epoch))
            if len(batches) == 0:
                raise TrainingError("there is nothing to train on")
            share = options.share_done(
                history.epoch + history.batch / len(batches), history.seconds
            )
            for index in range(history.batch, len(batches)):
                self._step(batches[index], share)
                epochs, history.batch = divmod(index + 1, len(batches))
                history.epoch += epochs
                done = history.epoch + history.batch / len(batches)
                share = options.share_done(done, history.seconds)
                if share >= 1:
                    break
                shown.advance(share, history, self.recent)
                if self._validation_is_due(share):
                    self._validate(share, shown)
                if history.seconds - self.saved >= CHECKPOINT_SECONDS or history.steps == 1:
                    self._save()
        if self.recent.items or not self.best:
            self._validate(1, shown)
        self._save()

    def _step(self, batch: object, share: float) -> None:
        history = self.history
        tally = self.task.learn(batch, self.options.rng(_STEP_STREAM, history.steps))
        self._require_finite(tally)
        self.adam.step(self.task.optimization.rate_at(share))
        self.recent += tally
        history.steps += 1
        history.items += tally.items
        history.seconds = time.monotonic() - self.started

    def _require_finite(self, tally: Tally) -> None:
        if not math.isfinite(tally.loss):
            raise TrainingError(
                f"the loss became {tally.loss} at step {self.history.steps + 1};"
                " try a lower learning rate"
            )

    def _validation_is_due(self, share: float) -> bool:
        last = self.history.points[-1] if self.history.points else {"share": 0, "steps": 0}
        return (
            int(share * MOST_VALIDATIONS) != int(last["share"] * MOST_VALIDATIONS)
            and self.history.steps - last["steps"] >= FEWEST_STEPS_BETWEEN_VALIDATIONS
        )

    def _validate(self, share: float, shown: Display) -> None:
        history, held_out = self.history, self.task.validate()
        self._require_finite(held_out)
        history.points.append(
            {
                "share": share,
                "steps": history.steps,
                "items": history.items,
                "training_loss": self.recent.mean_loss,
                "training_error_rate": self.recent.error_rate,
                "validation_loss": held_out.mean_loss,
                "validation_error_rate": held_out.error_rate,
            }
        )
        self.recent = Tally()
        if history.best is history.points[-1]:
            self.best = self.task.network.state_dict()
        shown.validated(share, history, held_out)

    def _save(self) -> None:
        self.saved = self.history.seconds
        if (path := self.options.checkpoint) is not None:
            save_checkpoint(path, self.fingerprint, self.history, self.adam, self.best, self.task)
