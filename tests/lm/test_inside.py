"""Looking inside: networks with weights set by hand, so that the right answers are known."""

import json
import subprocess
import sys
from pathlib import Path

import glassrnn
import numpy as np
import pytest
from glassrnn import InputError, lm
from glassrnn.analysis.gradient_flow import gradient_norms
from glassrnn.analysis.language import CellSearch
from glassrnn.lm.networks import Architecture, new_network
from glassrnn.vocabulary import Vocabulary
from lm_texts import meal_lines

LINES = [line.replace("likes", "(likes $a$)") for line in meal_lines(80)]


def untrained(kind, unit="char"):
    vocabulary = Vocabulary.of_text(LINES, unit)
    network = new_network(len(vocabulary), Architecture(kind, 6, 0, False, 0.0), 0)
    return lm.NeuralModel(vocabulary, network, {})


@pytest.fixture(scope="module")
def bracket_counter():
    """Cell 4 of this LSTM never forgets, and counts ( up and ) down."""
    model = untrained("lstm")
    layer, ids = model.network.recurrent, model.vocabulary.ids
    for parameter in layer.parameters().values():
        parameter.edit()[4::6] = 0
    layer.bias_ih_l0.edit()[[4, 10]] = 20
    layer.weight_ih_l0.edit()[16, [ids["("], ids[")"]]] = 20, -20
    return model


def test_the_search_finds_the_planted_cell(bracket_counter):
    found = CellSearch(bracket_counter, LINES, "brackets")
    best, second = found.ranking(2)
    assert (best["group"], best["neuron"]) == ("forward.cell", 4)
    assert best["score"] > second["score"]
    drawn = "".join(text.get_text() for text in found.picture().figure.axes[0].texts)
    assert "forward.cell:4" in drawn
    assert "(likes$a$)" in drawn


@pytest.mark.parametrize(("unit", "pair"), [("char", (" ", "i")), ("word", ("the", "cat"))])
def test_explain_takes_a_token_and_the_next(unit, pair, tmp_path):
    result = glassrnn.explain(untrained("gru", unit), *pair, text=LINES)
    assert result.examples == "\n".join(LINES).count(("" if unit == "char" else " ").join(pair))
    assert "forward.update_gate" in result.groups
    result.save(tmp_path / "page.html")


def test_gradient_norms_fall_by_the_recurrent_weight():
    """Near zero, tanh is the identity, so each step back halves the gradient."""
    model = untrained("rnn")
    weights = model.network.recurrent.state_dict()
    weights = {name: values * 1e-3 for name, values in weights.items()}
    model.network.recurrent.load_state_dict(weights | {"weight_hh_l0": np.eye(6) / 2})
    norms = gradient_norms(model, LINES, 30)
    assert norms[1:] / norms[:-1] == pytest.approx(np.full(29, 0.5), rel=1e-3)
    assert not any(gradient.any() for gradient in model.network.gradients().values())


def test_what_cannot_be_looked_into_is_refused(bracket_counter):
    with pytest.raises(InputError, match="only rnn, gru and lstm"):
        glassrnn.explain(lm.train(LINES, type="ngram"), text=LINES)
    with pytest.raises(InputError, match="needs a text"):
        glassrnn.explain(bracket_counter)
    with pytest.raises(InputError, match="matches none"):
        CellSearch(bracket_counter, LINES, "quotes")
    with pytest.raises(InputError, match="needs a text of 101 tokens"):
        gradient_norms(bracket_counter, LINES[:1])


def test_the_commands_draw_their_pictures(bracket_counter, cli, tmp_path):
    bracket_counter.save(tmp_path / "m")
    text = "\n".join(LINES)
    cells = cli("lm", "cells", "-m", "m", "--search", "brackets", "-o", "cell.svg", stdin=text)
    assert cells.stdout.split()[1] == "forward.cell:4"
    flow = cli("lm", "gradients", "-m", "m", "--json", "-o", "flow.svg", stdin=text)
    assert len(json.loads(flow.stdout)["norms"]["m"]) == 50
    cli("explain", "-m", "m", "--text", "-", "--search", "likes", "-o", "page.html", stdin=text)
    assert {path.name for path in tmp_path.iterdir()} == {"m", "cell.svg", "flow.svg", "page.html"}


def test_the_copy_task_example_runs(tmp_path):
    example = Path(__file__).parents[2] / "docs/recipes/copy_task.py"
    options = ["--epochs", "1", "--tests", "20", "--picture", tmp_path / "heads.png"]
    run = subprocess.run([sys.executable, example, *options], capture_output=True, text=True)
    assert run.stdout.count("wrong bits") == 6, run.stderr
    assert (tmp_path / "heads.png").exists()


def test_the_search_finds_a_planted_line_position_cell():
    """Cell 2 grows a little with each character, and forgets all at a line's end."""
    model = untrained("lstm")
    layer = model.network.recurrent
    for parameter in layer.parameters().values():
        parameter.edit()[2::6] = 0
    layer.bias_ih_l0.edit()[[2, 8, 14]] = 20, 20, 0.02
    layer.weight_ih_l0.edit()[8, model.vocabulary.ids["\n"]] = -40
    [best] = CellSearch(model, [line * 2 for line in LINES], "line-position").ranking(1)
    assert best["neuron"] == 2
    assert best["score"] > 0.7
