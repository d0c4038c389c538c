import numpy as np
import pytest
from glassrnn import TrainingError, nn
from glassrnn.training import Optimization, RunOptions, Tally, checkpoint, fit, trainer
from numpy.testing import assert_array_equal


class SignTask:
    """Tell which of two numbers is greater. `fault` is called before each step."""

    unit = "rows"
    fingerprint = "signs"
    optimization = Optimization(0.05)

    def __init__(self, fault=lambda step: None):
        self.network, self.fault, self.steps = nn.Linear(2, 2, seed=0), fault, 0

    def epoch(self, rng):
        return rng.normal(size=(150, 8, 2))

    def learn(self, batch, rng):
        self.steps += 1
        self.fault(self.steps)
        logits, backprop = self.network.forward(batch + rng.normal(size=batch.shape) / 100)
        tally = Tally(*nn.softmax_loss(logits, batch.argmax(axis=1), 1 / 8), len(batch))
        backprop(logits)
        return tally

    def validate(self):
        rows = np.random.default_rng(9).normal(size=(200, 2))
        return Tally(*nn.softmax_loss(self.network(rows), rows.argmax(axis=1)), len(rows))


def weights_after(task, **options):
    fit(task, RunOptions(**options))
    return task.network.weight.value


def interrupt_at(when):
    def fault(step):
        if step == when:
            raise KeyboardInterrupt

    return fault


def test_an_epoch_budget_is_met_exactly_and_the_task_is_learned(tmp_path):
    history = fit(SignTask(), RunOptions(epochs=3, curve=tmp_path / "loss.png"))
    assert (history.steps, history.items) == (450, 3600)
    assert history.best["validation_error_rate"] < 0.02
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_a_time_budget_ends_the_run(monkeypatch):
    task = SignTask()
    monkeypatch.setattr(trainer.time, "monotonic", lambda: task.steps / 4)
    assert fit(task, RunOptions(minutes=1)).steps == 240


def test_the_seed_decides_the_result():
    first, again, other = (weights_after(SignTask(), epochs=1, seed=seed) for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize("stop", [2, 151, 260])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch, stop):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("os.fsync", lambda _: None)
    options = {"epochs": 2, "checkpoint": tmp_path / "checkpoint"}
    with pytest.raises(KeyboardInterrupt):
        fit(SignTask(interrupt_at(stop)), RunOptions(**options))
    resumed = SignTask()
    assert_array_equal(
        weights_after(resumed, resume=True, **options), weights_after(SignTask(), epochs=2)
    )
    assert resumed.steps == 301 - stop


def test_the_best_weights_win_over_the_last():
    def wreck(step):
        if step == 440:
            task.network.weight.value = -task.network.weight.value

    task = SignTask(wreck)
    history = fit(task, RunOptions(epochs=3))
    assert history.points[-1]["validation_error_rate"] > 0.5
    assert task.validate().error_rate < 0.05


def test_a_nan_loss_stops_the_run_and_spares_the_checkpoint(tmp_path):
    def poison(step):
        if step == 5:
            task.network.bias.value = [np.nan, 0]

    task, path = SignTask(poison), tmp_path / "checkpoint"
    with pytest.raises(TrainingError, match="loss became nan at step 5"):
        fit(task, RunOptions(epochs=1, checkpoint=path))
    assert np.isfinite(weights_after(SignTask(), epochs=1, checkpoint=path, resume=True)).all()


def test_a_checkpoint_is_neither_mixed_up_nor_trampled(tmp_path, monkeypatch):
    path = tmp_path / "checkpoint"
    with pytest.raises(TrainingError, match="no checkpoint to resume"):
        fit(SignTask(), RunOptions(epochs=1, checkpoint=path, resume=True))
    fit(SignTask(), RunOptions(epochs=1, checkpoint=path))
    with pytest.raises(TrainingError, match="other data, settings or seed"):
        fit(SignTask(), RunOptions(epochs=2, checkpoint=path, resume=True, seed=1))
    monkeypatch.setattr(checkpoint, "DISPOSABLE_SECONDS", 0)
    with pytest.raises(TrainingError, match="resume it, or delete it"):
        fit(SignTask(), RunOptions(epochs=1, checkpoint=path))
