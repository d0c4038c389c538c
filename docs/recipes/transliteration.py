"""Train the bundled transliteration models, and write their scores into their cards.

    python docs/recipes/transliteration.py DATA hy hy-ref ru el ar hi

DATA has a folder for each language; docs/models.md lists its files.
"""

import json
from pathlib import Path
from typing import Any

import click
import glassrnn
from glassrnn.storage.model_file import BUNDLED
from glassrnn.storage.tables import read_pairs, read_word_counts
from glassrnn.storage.text import corpus_lines
from glassrnn.translit.train import DEFAULT_FOREIGN
from rapidfuzz.distance import LCSseq

HERE = Path(__file__).parent
SETTINGS: dict[str, dict[str, Any]] = {
    "hy-ref": {"epochs": 3},
    "hy": {"epochs": 10, "hidden": 112, "learning_rate": 0.012},
    "ru": {"epochs": 8, "hidden": 112, "learning_rate": 0.012},
    "el": {"epochs": 12, "hidden": 96, "learning_rate": 0.012},
    "ar": {"epochs": 4, "hidden": 80, "learning_rate": 0.012},
    "hi": {"epochs": 10, "hidden": 88, "learning_rate": 0.012},
}
# The corpora have little chat, so the model-written chat in text/ is repeated.
CHAT_REPEATS = {"hy": 8, "el": 8, "ar": 40}
LEFT_OUT_OF_ENGLISH = 20  # every 20th line, for measuring


def foreign_text(data: Path, language: str) -> list[str]:
    english = corpus_lines(data / "en/train.txt")
    del english[::LEFT_OUT_OF_ENGLISH]
    # Short words from a long list are mostly noise, and collide with native ones.
    words = [word for word in read_word_counts(data / "en/words.tsv") if len(word) > 4][:25_000]
    lines = [*english, *corpus_lines(DEFAULT_FOREIGN)]
    lines += [" ".join(words[at : at + 8]) for at in range(0, len(words), 8)]
    if language == "ar":
        pairs = list(read_pairs(data / "en-fr/tatoeba/train.tsv"))
        lines += [pair.targets[0] for pair in pairs[:60_000]]
    return lines


def train(data: Path, name: str, **options: Any) -> glassrnn.Transliterator:
    language = name[:2]
    lines = corpus_lines(data / language / "train.txt")
    if language in CHAT_REPEATS:
        lines += corpus_lines(HERE / f"text/{language}.txt") * CHAT_REPEATS[language]
    words = read_word_counts(data / language / "words.tsv")
    if language == "hy":
        spoken = read_word_counts(data / "hy/words-subtitles.tsv")
        scale = sum(words.values()) / sum(spoken.values()) / 2
        words |= {word: words.get(word, 0) + count * scale for word, count in spoken.items()}
    return glassrnn.train(
        lines,
        rules=language,
        pairs=data / "hi/real/train.tsv" if language == "hi" else None,
        foreign=foreign_text(data, language),
        words=words,
        **(SETTINGS[name] | options),
    )


def english_words_changed(model: glassrnn.Transliterator, data: Path) -> float:
    lines = corpus_lines(data / "en/train.txt")[::LEFT_OUT_OF_ENGLISH]
    pairs = [(a.split(), b.split()) for a, b in zip(lines, model(lines), strict=True)]
    return 1 - sum(LCSseq.similarity(*pair) for pair in pairs) / sum(len(a) for a, _ in pairs)


def scores(model: glassrnn.Transliterator, data: Path, language: str) -> dict[str, Any]:
    folder = data / language
    tests: dict[str, dict[str, Any]] = {"test.txt, own rules": {"lines": folder / "test.txt"}}
    if language == "hy":
        rules = folder / "yerevann/transliteration.json"
        tests["test.txt, YerevaNN's rules"] = {"lines": folder / "test.txt", "rules": rules}
    typed = {"ru": "typed-test.tsv", "el": "real/dev_all_refs.tsv"}.get(language, "real/dev.tsv")
    single_words = language == "hi"
    tests[typed + ", convert-all" * single_words] = {
        "pairs": folder / typed,
        "convert_all": single_words,
    }
    results: dict[str, Any] = {
        name: {key: round(value, 5) for key, value in glassrnn.evaluate(model, **test).items()}
        for name, test in tests.items()
    }
    return results | {"English words changed": round(english_words_changed(model, data), 5)}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, required=True, type=click.Choice(list(SETTINGS)))
@click.option(
    "--folder", default=BUNDLED, type=Path, help="Where to write; the package by default."
)
@click.option("--resume", is_flag=True, help="Go on from the checkpoints in the current folder.")
@click.option("--threads", default=1, help="The weights come out the same with any number.")
def main(data: Path, names: tuple[str, ...], folder: Path, resume: bool, threads: int) -> None:
    folder.mkdir(exist_ok=True)
    credits = json.loads((HERE / "credits.json").read_text(encoding="utf-8"))
    for name in names:
        language, checkpoint = name[:2], Path(f"{name}.checkpoint")
        resuming = resume and checkpoint.exists()
        model = train(
            data, name, progress=True, threads=threads, checkpoint=checkpoint, resume=resuming
        )
        model.card.update(
            language=model.parts.rules["name"],
            licence="CC BY-SA 4.0",
            recipe=f"docs/recipes/transliteration.py DATA {name}",
            credits=credits[language] + credits["all"],
            scores=scores(model, data, language),
        )
        model.save(folder / f"{name}.safetensors")
        checkpoint.unlink()
        print(name, json.dumps(model.card["scores"], indent=1))


if __name__ == "__main__":
    main()
