"""A tiny, model-written English-French grammar."""

from itertools import product

SUBJECTS = {"The cat": "Le chat", "The dog": "Le chien", "The child": "L'enfant", "Tom": "Tom"}
VERBS = {"sees": "voit", "likes": "aime", "takes": "prend"}
OBJECTS = {
    "the water": "l'eau",
    "a red book": "un livre rouge",
    "a black book": "un livre noir",
    "the red ball": "le ballon rouge",
}
ENDS = {".": ".", "?": " ?"}
PAIRS = [
    (f"{s} {v} {o}{end}", f"{SUBJECTS[s]} {VERBS[v]} {OBJECTS[o]}{ENDS[end]}")
    for s, v, o, end in product(SUBJECTS, VERBS, OBJECTS, ENDS)
]
SOURCES, TARGETS = map(list, zip(*PAIRS, strict=True))
SMALL = {"hidden": 32, "embedding": 24, "dropout": 0, "learning_rate": 0.01, "batch": 100}


def tokenised(line):
    spaced = line.replace(" ?", "?").replace("?", " ?").replace(".", " .")
    return spaced.replace("'", "&apos; ").lower()


def table(pairs=PAIRS):
    return "".join(f"{source}\t{target}\n" for source, target in pairs)
