from pathlib import Path
from typing import Any

import click

from glassrnn.analysis import Explanation, Report, explain
from glassrnn.analysis.explanation import PAGE_ENDINGS
from glassrnn.cli import options
from glassrnn.storage.pictures import FORMATS

PICTURES = ("network", "clamping", "histogram", "profile", "text")


def _check_request(path: str | None, pair: bool, picture: str | None, neuron: bool) -> None:
    ending = Path(path or "").suffix.lower()
    is_picture = ending[1:] in FORMATS
    if path is not None and not is_picture and ending not in PAGE_ENDINGS:
        raise click.UsageError(f"{path}: the name must end in .html, .svg, .png or .pdf")
    if picture and not is_picture:
        raise click.UsageError("--picture needs -o with a .svg, .png or .pdf file")
    if (is_picture or neuron) and not pair:
        raise click.UsageError("a picture or --neuron needs INPUT and OUTPUT")
    if picture in PICTURES[2:] and not neuron:
        raise click.UsageError(f"--picture {picture} needs --neuron")


def _print_pair(result: Explanation, top: int) -> None:
    click.echo(f"{result.pair}: {result.examples:,} examples against {result.others:,}\n")
    click.echo(f"{'group':32}score  distance  chance  best neurons")
    for group, ranking in sorted(result.groups.items(), key=lambda item: -item[1][0]["score"]):
        numbers = "{score:5.2f}{distance:10.2f}{chance:8.2f}".format(**ranking[0])
        click.echo(f"{group:32}{numbers}  {' '.join(str(n['neuron']) for n in ranking[:top])}")


def _print_report(report: Report) -> None:
    click.echo(f"{'examples':>8}  {'best neuron':32}score  pair")
    for own in report:
        firsts = {group: ranking[0] for group, ranking in own.groups.items()}
        group, best = max(firsts.items(), key=lambda item: item[1]["score"])
        name, note = f"{group}:{best['neuron']}", "  (small sample)" * bool(own.warnings)
        click.echo(f"{own.examples:8,}  {name:32}{best['score']:5.2f}  {own.pair}{note}")


def _print_details(details: dict[str, Any]) -> None:
    if neuron := details.get("neuron"):
        click.echo(f"\n{neuron['group']}:{neuron['neuron']} separates best")
        for row in neuron["profile"]:
            click.echo("  {score:.2f}  {input} → {output}".format(**row))
    for pattern, polarities in details.get("search", {}).items():
        for polarity, responses in polarities.items():
            click.echo(f"\n{polarity + ' in ' + pattern:34}score  rank for the pair")
            for row in responses:
                name = f"{row['group']}:{row['neuron']}"
                click.echo(f"  {name:32}{row['score']:5.2f}  {row['pair_rank']}")


@click.command("explain")
@click.argument("input", required=False)
@click.argument("output", required=False)
@options.model
@click.option("--text", type=options.READABLE, help="Native or Latin.  [default: a bundled sample]")
@click.option("-o", "--output", "path", metavar="FILE", help="The explorer (.html) or a picture.")
@click.option("--picture", type=click.Choice(PICTURES), help="What to draw.  [default: network]")
@click.option(
    "--neuron", metavar="GROUP:N", callback=options.neuron, help="Show this neuron's profile."
)
@click.option("--search", multiple=True, metavar="REGEX", help="Find neurons that respond to it.")
@click.option("--top", type=click.IntRange(1), metavar="K", help="Neurons to list in each group.")
@options.seed
@options.threads
@options.scheduler
@options.as_json
def command(
    input: str | None,
    output: str | None,
    model: str,
    text: str | None,
    path: str | None,
    picture: str | None,
    neuron: tuple[str, int] | None,
    search: tuple[str, ...],
    top: int | None,
    seed: int,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Show which neurons decide that INPUT becomes OUTPUT, or do so for all pairs.

    As OUTPUT, _ is the placeholder (the s of ts), and copy keeps the Latin letter. For a language
    model, they are a token and the next one, and --text is needed.
    """
    _check_request(path, input is not None, picture, neuron is not None)
    if search and input is None and path is None:
        raise click.UsageError("--search needs INPUT and OUTPUT, or -o with an .html file")
    options.check_output(path, text, model)
    result: Explanation | Report = explain(
        model, input, output, text=text, seed=seed, scheduler=scheduler
    )
    details: dict[str, Any] = {}
    if isinstance(result, Report):
        for pattern in search:
            result.matching(pattern)
    else:
        for warning in result.warnings:
            click.echo(warning, err=True)
        if neuron:
            details["neuron"] = result.neuron(*neuron)
        for pattern in search:
            found = result.search(pattern, top or 10).items()
            responses = {polarity: [row._asdict() for row in own] for polarity, own in found}
            details.setdefault("search", {})[pattern] = responses

    if path and picture:
        about = neuron if neuron and picture in PICTURES[2:] else ()
        getattr(result, f"{picture}_picture")(*about).save(path)
    elif path:
        result.save(path)
    if as_json:
        options.report((result.to_json(top) if top else result.to_json()) | details, as_json)
    elif isinstance(result, Report):
        _print_report(result)
    else:
        _print_pair(result, top or 5)
        _print_details(details)
    if path:
        click.echo(f"wrote {path}", err=True)
