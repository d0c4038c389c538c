"""Teach a Neural Turing Machine, and an LSTM beside it, to repeat a sequence of random bytes.

python docs/recipes/copy_task.py --picture heads.png
"""

import click
import numpy as np
from glassrnn import nn
from glassrnn.analysis.language_pictures import heads
from glassrnn.storage.pictures import picture_format
from glassrnn.training import Optimization, RunOptions, Tally, fit

BITS, LONGEST, BATCH, BATCHES_IN_EPOCH = 8, 20, 16, 100


def draw_batch(rng, length, count):
    """Inputs: `length` vectors, a delimiter on its own channel, then as many blank steps."""
    bits = rng.integers(2, size=(length, count, BITS)).astype(np.float32)
    inputs = np.zeros((2 * length + 1, count, BITS + 1), np.float32)
    inputs[:length, :, :BITS] = bits
    inputs[length, :, BITS] = 1
    return inputs, bits


def compare(logits, bits):
    loss = np.logaddexp(0, np.where(bits, -logits, logits)).sum()
    return Tally(float(loss), int(((logits > 0) != bits).sum()), bits.size)


class Copier(nn.Module):
    def __init__(self, body, seed):
        self.body = body
        self.output = nn.Linear(body.output_size, BITS, seed=seed)

    def test(self, inputs, bits):
        return compare(self.output(self.body(inputs)[0][-len(bits) :]), bits)


class CopyTask:
    unit = "bits"
    fingerprint = "copy"
    optimization = Optimization(learning_rate=1.5e-3, max_norm=0.1)

    def __init__(self, network):
        self.network = network
        rng = np.random.default_rng(1)
        self.held_out = [draw_batch(rng, length, BATCH) for length in range(1, LONGEST + 1)]

    def epoch(self, rng):
        return rng.integers(1, LONGEST + 1, BATCHES_IN_EPOCH)

    def learn(self, length, rng):
        inputs, bits = draw_batch(rng, length, BATCH)
        (features, _), undo_body = self.network.body.forward(inputs)
        logits, undo_output = self.network.output.forward(features[-length:])
        probabilities = (1 + np.tanh(logits / 2)) / 2
        d_features = np.zeros_like(features)
        d_features[-length:] = undo_output((probabilities - bits) / bits.size)
        undo_body(d_features)
        return compare(logits, bits)

    def validate(self):
        return sum((self.network.test(*batch) for batch in self.held_out), Tally())


def report(name, network, history, sequences):
    rng = np.random.default_rng(2)
    click.echo(f"{name}: trained in {history.seconds:.0f} s")
    for lengths in (range(1, LONGEST + 1), [40], [80]):
        count = max(1, sequences // len(lengths))
        tally = sum((network.test(*draw_batch(rng, n, count)) for n in lengths), Tally())
        shown = f"1 to {LONGEST}" if len(lengths) > 1 else lengths[0]
        click.echo(
            f"  length {shown}: {tally.errors / (count * len(lengths)):.3f} wrong bits a sequence,"
            f" {tally.error_rate:.3%} of bits"
        )


@click.command(help=__doc__.splitlines()[0])
@click.option("--epochs", default=30, show_default=True, help="Each has 1,600 sequences.")
@click.option("--tests", default=1000, show_default=True, help="Sequences for each figure.")
@click.option("--seed", default=0, show_default=True)
@click.option("--picture", help="Where to draw the heads.")
def main(epochs, tests, seed, picture):
    if picture:
        picture_format(picture)
    machine = nn.NTM(BITS + 1, seed=seed)
    for name, body in (("NTM", machine), ("LSTM", nn.LSTM(BITS + 1, 256, seed=seed))):
        network = Copier(body, seed)
        history = fit(CopyTask(network), RunOptions(epochs=epochs, seed=seed, progress=True))
        report(name, network, history, tests)
    if picture:
        inputs, _ = draw_batch(np.random.default_rng(3), 40, 1)
        heads(machine, inputs[:, 0]).save(picture)


if __name__ == "__main__":
    main()
