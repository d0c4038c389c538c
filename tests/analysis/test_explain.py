import json
from pathlib import Path

import glassrnn
import numpy as np
import pytest
from glassrnn import InputError, nn
from glassrnn.analysis import layer_subject, survey
from glassrnn.arrays import code_points
from glassrnn.training.selectivity import context_information
from reference import hellinger

PARTS = "output cell previous_cell cell_input input_gate forget_gate output_gate"
GROUPS = {"hidden", *(f"{way}.{part}" for way in ("forward", "backward") for part in PARTS.split())}


@pytest.fixture(scope="module")
def result(bundled):
    return glassrnn.explain(bundled("hy-ref"), "t", "ծ")


def test_the_bundled_sample_is_large_enough(result):
    assert result.examples >= 100
    assert not result.warnings
    assert set(result.groups) == GROUPS


def test_distances_and_edges_match_plain_traces(result, bundled):
    model, subject = bundled("hy-ref"), result.report.subject
    own, others = [], []
    for line in range(len(subject)):
        text, written = subject.tokens(line), subject.captions(line)
        trace = model.trace(text)
        rows = np.hstack([trace["hidden"], trace["backward.cell"]])
        for row, letter, output in zip(rows, text, written, strict=True):
            if letter == "t":
                (own if output == "ծ" else others).append(row)
    found = [result.contrasts[group].scores.distance for group in ("hidden", "backward.cell")]
    np.testing.assert_allclose(np.concatenate(found), hellinger(own, others), atol=1e-4)

    weight, mean = model.parts.network.output.weight.value, np.mean(own, axis=0)
    edges = [edge for edge in result.to_json()["edges"] if edge["to"][0] == "logits"]
    expected = [weight[edge["to"][1], edge["from"][1]] * mean[edge["from"][1]] for edge in edges]
    assert len(edges) >= 36
    assert [edge["contribution"] for edge in edges] == pytest.approx(expected, abs=0.005)


def test_taking_turns_for_memory_changes_nothing(tiny, monkeypatch):
    at_once = glassrnn.explain(tiny)
    monkeypatch.setattr(survey, "HISTOGRAM_BYTES", 2_000_000)
    assert [own.groups for own in glassrnn.explain(tiny)] == [own.groups for own in at_once]


def test_clamping_top_neurons_hurts_more_than_random_ones(result):
    for curve in result.clamping:
        assert curve.top[0] == curve.random[0] > 0.8
        assert curve.top[-1] == 0.5
        assert sum(curve.top) < sum(curve.random)


def test_a_search_finds_both_polarities(result):
    found = result.search("tyun", top=1)
    subject = result.report.subject
    lines = [subject.tokens(line) for line in range(len(subject))]
    assert result.report.matching("tyun").examples == 4 * sum(t.count("tyun") for t in lines)
    inside = result.report.matching("tyun").report.subject.outputs == 1
    trace = subject.trace(np.arange(len(subject)))
    for polarity, sign in (("high", 1), ("low", -1)):
        group, neuron, _, rank = found[polarity][0]
        values = trace[group][:, neuron]
        assert sign * (values[inside].mean() - values[~inside].mean()) > values.std()
        assert result.groups[group][rank - 1]["neuron"] == neuron


def test_rare_pairs_are_flagged_and_stay_out_of_profiles(tiny):
    rare = glassrnn.explain(tiny, "d", "ծ")
    assert "Small sample" in rare.warnings[0]
    profile = rare.report.profile("hidden", 0, top=1000)
    assert profile and ("d", "ծ") not in [(row["input"], row["output"]) for row in profile]


def test_latin_text_is_labelled_by_the_model(typed):
    subject = glassrnn.explain("hy-ref", "s", "_", text=["Barev dzez", *typed]).report.subject
    assert "".join(subject.captions(0)) == "բարև ձեզ"


@pytest.mark.parametrize("name", ["network", "clamping", "histogram", "profile", "text"])
@pytest.mark.filterwarnings("error")
def test_pictures(result, name, tmp_path):
    neuron = () if name in ("network", "clamping") else ("backward.cell", 5)
    picture = getattr(result, f"{name}_picture")(*neuron)
    picture.save(tmp_path / "picture.svg")
    assert "<svg" in (tmp_path / "picture.svg").read_text("utf-8")
    assert picture._repr_png_().startswith(b"\x89PNG")


def test_dollars_in_a_picture_are_not_mathematics():
    x = np.random.default_rng(0).normal(size=(30, 2, 3))
    subject = layer_subject(nn.GRU(3, 4, seed=0), x, [["$\\nonsense$", "b"]] * 30)
    assert glassrnn.explain(subject, "any", "$\\nonsense$")._repr_png_()


@pytest.mark.parametrize("kind", ["LSTM", "GRU"])
def test_a_pytorch_layer_with_a_planted_neuron(kind, tmp_path):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    layer, head = getattr(torch.nn, kind)(4, 12, 2, bidirectional=True), torch.nn.Linear(24, 2)
    layer.weight_ih_l0.data[2 * 12 + 7, 0] = 20  # the third gate of neuron 7 reads the label
    x = [torch.randn(length, 4) for length in range(1, 40)]
    labels = [(steps[:, 0] > 0).long() for steps in x]
    subject = layer_subject(layer.state_dict(), x, labels, head=head.state_dict())
    result = glassrnn.explain(subject, "any", 1)
    gate = "cell_input" if kind == "LSTM" else "candidate"
    assert result.groups[f"layer0.forward.{gate}"][0]["neuron"] == 7
    logits = head(layer(x[-1])[0]).detach()
    np.testing.assert_allclose(subject.trace(np.array([38]))["logits"], logits, atol=1e-5)
    result.save(tmp_path / "page.html")
    result.save(tmp_path / "network.png")


def test_labels_must_match_the_steps():
    with pytest.raises(InputError, match=r"labels\[0\] has 2 steps but x\[0\] has 3"):
        layer_subject(nn.LSTM(2, 4), [np.ones((3, 2))], [[0, 1]])


def test_selectivity_lowers_what_neurons_tell_of_the_context(sample, tiny, typed):
    settings = {"rules": "hy", "hidden": 16, "epochs": 6, "learning_rate": 0.02}
    selective = glassrnn.train(sample("hy"), selectivity=0.5, **settings)
    text = " ".join(typed[:50])
    plain, penalised = (
        context_information(model.trace(text)["hidden"], code_points(text.lower()))[0]
        for model in (tiny, selective)
    )
    assert penalised < 0.7 * plain


def test_the_command_prints_sorted_json_and_writes_the_page(cli, tmp_path):
    run = cli("explain", "-m", "hy-ref", "s", "_", "--json", "-o", "report.html")
    groups = json.loads(run.stdout)["groups"]
    assert set(groups) == GROUPS
    for ranking in groups.values():
        assert list(ranking[0]) == ["neuron", "distance", "chance", "score"]
        scores = [row["score"] for row in ranking]
        assert len(scores) == 228 and scores == sorted(scores, reverse=True)
    assert (tmp_path / "report.html").stat().st_size < 15_000_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["t"], "both an input and an output"),
        (["t", "ա"], "never becomes 'ա' in this text, only տ"),
        (["ts", "ծ"], "'ts' is not an input"),
        (["t", "ծ", "--search", "("], "not a regular expression"),
        (["t", "ծ", "--search", "qqqq"], "matches none"),
        (["t", "ծ", "--neuron", "hidden:9999"], "a neuron of hidden must be between"),
        (["-o", "report.txt"], "must end in .html"),
        (["-o", "network.png"], "needs INPUT and OUTPUT"),
    ],
)
def test_bad_requests_get_one_line(cli, tiny, tmp_path, arguments, message):
    tiny.save(tmp_path / "model")
    error = cli("explain", "-m", "model", *arguments, status=2).stderr
    assert message in error and error.count("\n") == 1


def test_the_documented_pytorch_example(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    manual = (Path(__file__).parents[2] / "docs/explain.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(manual.split("```python\n")[1].split("```")[0], names)
    assert names["result"].groups["forward.cell"][0]["score"] > 0.7
    assert names["result"].clamping[0].top[0] > 0.9
