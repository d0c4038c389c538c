"""Small, model-written stand-ins for the files that the manual's examples name."""

import re
import shutil
from functools import cache
from importlib.resources import files

import glassrnn
import mt_texts
from lm_texts import meal_lines

PACKAGED = files("glassrnn") / "data"
ENGLISH = ['the prince andrew said "i am writing a letter" to the company and went home'] * 60


def native(language):
    return (PACKAGED / f"samples/{language}.txt").read_text("utf-8").splitlines()


def typed_pairs(language):
    lines = native(language)[:60]
    return [f"{a}\t{b}" for a, b in zip(glassrnn.romanize(lines, language), lines, strict=True)]


def counts(lines):
    return [f"{word}\t1" for word in sorted(set(re.findall(r"[^\s\d,;.!?\"]+", " ".join(lines))))]


@cache
def corpora():
    """The DATA folder of the recipes."""
    raw = mt_texts.table().splitlines()
    tokenised = list(map(mt_texts.tokenised, raw))
    found = {
        "hy/words-subtitles.tsv": counts(native("hy")),
        "hy/yerevann/transliteration.json": [(PACKAGED / "rules/hy.json").read_text("utf-8")],
        "ru/typed-test.tsv": typed_pairs("ru"),
        "el/real/dev_all_refs.tsv": typed_pairs("el"),
        "hi/real/train.tsv": typed_pairs("hi"),
        "en/train.txt": ENGLISH,
        "en/words.tsv": counts(ENGLISH),
        "en-fr/tatoeba/train.tsv": raw,
        "books/war_and_peace.txt": ENGLISH,
    }
    for language in ("hy", "ru", "el", "ar", "hi"):
        found |= {f"{language}/{part}.txt": native(language) for part in ("train", "dev", "test")}
        found[f"{language}/words.tsv"] = counts(native(language))
        found[f"{language}/real/dev.tsv"] = typed_pairs(language)
    found |= {f"hy/{part}.txt": native("hy") for part in ("test-fiction", "train-extra")}
    found |= {f"ptb/{part}.txt": meal_lines(300) for part in ("train", "valid", "test")}
    for part in ("train", "dev", "test"):
        found |= {f"tatoeba/{part}.tsv": raw, f"multi30k/{part}.tok.tsv": tokenised}
    return {f"DATA/{name}": lines for name, lines in found.items()}


def own_files(page):
    """What the reader is taken to have."""
    if page.name == "languages.md":
        georgian = ["გამარჯობა მეგობარო", "როგორ ხარ", "დიდი მადლობა"]
        rules = re.search(r"```json\n(.*?)```", page.read_text("utf-8"), re.DOTALL)[1]
        return {"corpus.txt": georgian, "held-out.txt": georgian, "ka.json": [rules]}
    if page.name == "README.md" or page.name.startswith("language-models"):
        texts = dict.fromkeys(["corpus.txt", "held-out.txt", "valid.txt"], ENGLISH + meal_lines(60))
        return texts | {"pairs.tsv": mt_texts.table().splitlines()}
    typed = glassrnn.romanize(native("hy"), "hy")
    return {
        **dict.fromkeys(["corpus.txt", "news.txt", "lines.txt"], native("hy")),
        **dict.fromkeys(["chat.txt", "extra.txt", "huge.txt", "chats/monday.txt"], typed),
        **dict.fromkeys(["typed.tsv", "held-out.tsv", "names.tsv"], typed_pairs("hy")),
        "counts.tsv": counts(native("hy")),
        "tunisian.tsv": typed_pairs("ar"),
    }


def furnish(folder, page, root):
    """Recipes run from a copy, since some redraw the manual's pictures."""
    for name, lines in (corpora() | own_files(page)).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(lines) + "\n", "utf-8")
    shutil.copytree(root / "docs/recipes", folder / "docs/recipes")
    (folder / "docs/pictures").mkdir()
    if page.name == "language-models-inside.md":
        for kind in ("rnn", "gru", "lstm"):
            model = glassrnn.lm.train(ENGLISH, type=kind, unit="char", hidden=16, epochs=1)
            model.save(folder / f"{kind}.model")
