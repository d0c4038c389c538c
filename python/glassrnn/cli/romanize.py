from collections.abc import Iterator

import click

from glassrnn.cli import options
from glassrnn.storage.text import read_blocks

_SHOWN = {"": "_", "_": r"\_", " ": "␣", "\t": "␣", "\\": r"\\"}


@click.command("romanize")
@options.files
@click.option("--rules", required=True, metavar="RULES", help="A bundled name or a JSON file.")
@options.seed
@click.option("--align", is_flag=True, help="Add a tab, and the label of each Latin character.")
@options.threads
def command(files: tuple[str, ...], rules: str, seed: int, align: bool) -> None:
    r"""Type native text in Latin letters, as people might.

    Labels are parted by spaces: _ is the placeholder, \_ a real underscore and ␣ a space.
    """
    from glassrnn.translit.romanizer import Romanizer, seeded_state
    from glassrnn.translit.rules import load_rules

    romanizer, state = Romanizer(load_rules(rules)), seeded_state(seed)

    def romanized(path: str) -> Iterator[str]:
        for block in read_blocks(path):
            whole = block.splitlines(keepends=True)
            lines = [line.splitlines()[0] for line in whole]
            typed = romanizer.typed(lines, state)
            texts = typed.latin()
            if align:
                labels = (" ".join(_SHOWN.get(o, o) for o in own) for own in typed.outputs())
                texts = [f"{t}\t{own}" if t else "" for t, own in zip(texts, labels, strict=True)]
            yield "".join(
                t + w[len(line) :] for t, w, line in zip(texts, whole, lines, strict=True)
            )

    options.write_text(options.one_after_another(map(romanized, files)))
