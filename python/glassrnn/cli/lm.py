"""`glassrnn lm`: the commands that use a language model."""

import json
from collections.abc import Iterator
from typing import Any

import click

from glassrnn import lm
from glassrnn.cli import lm_inside, lm_train, options
from glassrnn.cli.lm_options import how_many, lines_of, model_path, precision
from glassrnn.errors import InputError
from glassrnn.storage.text import read_line_blocks
from glassrnn.vocabulary import printable


@click.group("lm")
def command() -> None:
    """Train and use language models: n-gram, window, Elman, GRU and LSTM."""


for _other in (lm_train.command, lm_inside.cells, lm_inside.gradients):
    command.add_command(_other)


@command.command("eval")
@model_path
@options.files
@precision
@options.as_json
@options.threads
def evaluate(path: str, files: tuple[str, ...], precision: str, as_json: bool) -> None:
    """Measure perplexity on FILES, counting one end token a line."""
    model = lm.load(path, precision=precision)
    lines = lines_of(files, model.vocabulary.unit)
    facts = model.evaluate(lines)._asdict()
    options.report(facts if as_json else {k: round(v, 4) for k, v in facts.items()}, as_json)


@command.command("score")
@model_path
@options.files
@click.option("--tokens", is_flag=True, help="Also score each token.")
@precision
@options.as_json
@options.threads
def score(path: str, files: tuple[str, ...], tokens: bool, precision: str, as_json: bool) -> None:
    """Print each line's natural log-probability, a line for a line."""
    model = lm.load(path, precision=precision)

    def by_token(line: str) -> dict[str, Any]:
        pairs = model.token_scores(line)
        return {"score": sum(value for _, value in pairs), "tokens": pairs}

    def shown(result: dict[str, Any]) -> str:
        if as_json:
            return json.dumps(result, ensure_ascii=False) + "\n"
        parts = (f"\t{printable(token)} {value:.4f}" for token, value in result.get("tokens", ()))
        return f"{result['score']:.4f}{''.join(parts)}\n"

    def blocks() -> Iterator[str]:
        for _, lines in (block for file in files for block in read_line_blocks(file)):
            results = map(by_token, lines) if tokens else ({"score": s} for s in model.score(lines))
            yield "".join(map(shown, results))

    options.write_text(blocks())


@command.command("next")
@model_path
@click.argument("prompt", nargs=-1)
@how_many
@options.as_json
@options.threads
def next_tokens(path: str, prompt: tuple[str, ...], top: int, as_json: bool) -> None:
    """List the likeliest tokens after PROMPT."""
    model = lm.load(path)
    _print_ranking(model.next(_checked_prompt(model, prompt), top), "probability", as_json)


@command.command("sample")
@model_path
@click.argument("prompt", nargs=-1)
@click.option("--length", default=100, show_default=True, metavar="N", help="Tokens to draw.")
@click.option("--temperature", default=1.0, show_default=True, metavar="X", help="0 is greedy.")
@click.option("--top-k", type=int, metavar="K", help="Draw among the K likeliest tokens.")
@click.option("--seed", type=int, metavar="N", help="Repeat a sample.  [default: a new one]")
@precision
@options.threads
def sample(path: str, prompt: tuple[str, ...], precision: str, **settings: Any) -> None:
    """Write text that goes on from PROMPT."""
    model = lm.load(path, precision=precision)
    click.echo(model.sample(_checked_prompt(model, prompt), **settings))


@command.command("neighbors")
@model_path
@click.argument("word")
@how_many
@options.as_json
@options.threads
def neighbors(path: str, word: str, top: int, as_json: bool) -> None:
    """List the words whose embeddings are nearest to WORD's."""
    _print_ranking(_with_embeddings(path).neighbors(word, top), "cosine", as_json)


@command.command("embeddings")
@model_path
@click.option("-o", "--output", required=True, metavar="FILE", help="The file to write.")
def embeddings(path: str, output: str) -> None:
    """Write the embeddings in word2vec's text format."""
    options.check_output(output, path)
    _with_embeddings(path).save_embeddings(output)


@command.command("convert")
@model_path
@click.option("-o", "--output", required=True, metavar="FILE", help="ARPA if it ends in .arpa.")
def convert(path: str, output: str) -> None:
    """Turn an n-gram model into ARPA, or ARPA into a model file, which opens faster."""
    options.check_output(output, path)
    lm.load(path).save(output)


def _with_embeddings(path: str) -> lm.NeuralModel:
    if not isinstance(model := lm.load(path), lm.NeuralModel):
        raise InputError(f"{path}: an n-gram model has no embeddings; train another --type")
    return model


def _checked_prompt(model: lm.LanguageModel, words: tuple[str, ...]) -> str:
    prompt, vocabulary = " ".join(words), model.vocabulary
    unknown = [token for token in vocabulary.split(prompt) if token not in vocabulary.ids]
    if unknown:
        listed = ", ".join(map(repr, dict.fromkeys(unknown)))
        click.echo(f"not in the vocabulary, so read as <unk>: {listed}", err=True)
    return prompt


def _print_ranking(ranking: list[tuple[str, float]], measure: str, as_json: bool) -> None:
    if as_json:
        options.report({"tokens": [{"token": t, measure: value} for t, value in ranking]}, as_json)
    else:
        options.write_text(f"{value:.4f}\t{printable(token)}\n" for token, value in ranking)
