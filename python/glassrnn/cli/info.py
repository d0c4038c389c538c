import click

import glassrnn
from glassrnn.cli import options


@click.command("info")
@click.argument("model", required=False)
@options.as_json
@options.threads
def command(model: str | None, as_json: bool) -> None:
    """Show the kernels in use and, for a MODEL, its card."""
    options.report(glassrnn.info(model), as_json)
