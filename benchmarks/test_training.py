"""Training the reference network. Our side is the trainer's own loop, with romanizing, validation
and checkpoints; PyTorch gets ready-made batches of one length, with no padding."""

import glassrnn
import peers
import pytest
import torch
from glassrnn.training import fit
from texts import native_lines

UNIT = "characters"
CORPUS_CHARACTERS = 150_000


@pytest.fixture(scope="module")
def task():
    """The task that `train` builds, caught on its way to the trainer."""
    from glassrnn.translit import train as module

    caught = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "fit", lambda task, run: caught.append(task) or fit(task, run))
        glassrnn.train(native_lines("hy", CORPUS_CHARACTERS), rules="hy", minutes=0.001)
    return caught[0]


def training(task, folder, **options):
    run = glassrnn.training.RunOptions(epochs=1, checkpoint=folder / "checkpoint", **options)
    return lambda: fit(task, run).items


def torch_training(task, precision, batch, length=64):
    inputs, labels = task.network.shortcut.weight.shape
    network = peers.TorchTagger(inputs, labels)
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    ids, targets = torch.randint(inputs, (length, batch)), torch.randint(labels, (length * batch,))

    def step():
        with peers.autocast(precision):
            loss = torch.nn.functional.cross_entropy(network(ids).flatten(0, 1), targets)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        return ids.numel()

    return step


@pytest.mark.parametrize("precision", ["float32", "fastest precision"])
def test_training(race, task, tmp_path, precision):
    used = ["float32"] + ["bfloat16"] * (precision != "float32" and glassrnn._core.has_bfloat16())
    race(
        training(task, tmp_path, precision=used[-1]),
        {
            f"PyTorch {p}, batch {n}": torch_training(task, p, n)
            for p in used
            for n in (32, 64, 128)
        },
        title=f"training, {precision}",
        unit=UNIT,
        target=2,
        ceiling=peers.tagger_ceiling(glassrnn.load("hy-ref"), used[-1], passes=3),
        rounds=3,
    )


def test_two_threads(race, task, tmp_path):
    one, two = (training(task, tmp_path, threads=threads) for threads in (1, 2))
    title = "training, two threads"
    race(two, {"glassrnn, one thread": one}, title=title, unit=UNIT, target=1.7, rounds=3)
