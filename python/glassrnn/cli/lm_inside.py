"""The `glassrnn lm` commands that look inside a recurrent model."""

import click

from glassrnn import lm
from glassrnn.cli import options
from glassrnn.cli.lm_options import how_many, lines_of, model_path
from glassrnn.storage.pictures import picture_format


@click.command("cells")
@model_path
@options.files
@click.option(
    "--search",
    default="quotes",
    show_default=True,
    metavar="PATTERN",
    help="quotes, brackets, line-position or a regular expression.",
)
@click.option("--neuron", metavar="GROUP:N", callback=options.neuron, help="[default: the best]")
@how_many
@options.picture
@options.as_json
@options.threads
def cells(
    path: str,
    files: tuple[str, ...],
    search: str,
    neuron: tuple[str, int] | None,
    top: int,
    output: str | None,
    as_json: bool,
) -> None:
    """Find the cells that track a pattern in FILES, and colour a passage by one."""
    from glassrnn.analysis.language import CellSearch

    if output:
        picture_format(output)
    elif neuron:
        raise click.UsageError("--neuron chooses the picture's cell, so it needs -o")
    model = lm.load(path)
    found = CellSearch(model, lines_of(files, model.vocabulary.unit), search)
    ranking = found.ranking(top)
    if output:
        (found.picture(*neuron) if neuron else found.picture()).save(output)
    if as_json:
        options.report({"cells": ranking}, as_json)
    else:
        options.write_text("{score:.2f}\t{group}:{neuron}\n".format(**row) for row in ranking)


@click.command("gradients")
@options.model_paths
@options.files
@click.option("--distance", default=50, show_default=True, metavar="N", help="Tokens to go back.")
@options.picture
@options.as_json
@options.threads
def gradients(
    paths: tuple[str, ...], files: tuple[str, ...], distance: int, output: str | None, as_json: bool
) -> None:
    """Measure how a prediction's gradient fades with distance, on FILES."""
    from glassrnn.analysis import language_pictures
    from glassrnn.analysis.gradient_flow import gradient_norms

    if output:
        picture_format(output)
    models = {name: lm.load(path) for name, path in options.named(paths).items()}
    lines = lines_of(files, "char")
    norms = {name: gradient_norms(own, lines, distance).tolist() for name, own in models.items()}
    if output:
        language_pictures.gradients(norms).save(output)
    if as_json:
        options.report({"norms": norms}, as_json)
    else:
        click.echo("\t".join(["back", *norms]))
        for k in sorted({min(distance, 2**power) for power in range(10)}):
            click.echo("\t".join([str(k), *(f"{own[k - 1]:.3g}" for own in norms.values())]))
