import click

import glassrnn
from glassrnn.cli import options


@click.command("export")
@options.model
@click.option("-o", "--output", required=True, metavar="FILE", help="The ONNX file to write.")
@options.threads
def command(model: str, output: str) -> None:
    """Write a model's network as ONNX, with its vocabulary in the metadata."""
    options.check_output(output, model)
    glassrnn.export(model, output)
