"""Seeded damage to bytes, to JSON values and to tensors."""

import copy
import json

import numpy as np
import safetensors.numpy
from glassrnn.storage.model_file import ModelFile

ODD_VALUES = [
    *[None, True, False, 0, 1, -1, 2, 7, 255, 65_535, 65_536, 2**31, 2**64, 10**400],
    *[0.5, -0.5, 2.0, 1e-320, 1e30, 1e300, float("nan"), float("inf")],
    *["", " ", "a", "A", "ab", "ß", "İ", "ա", "\0", "\n", "😀", "\ud800", "\uffff", "\u0301"],
    *["#", "_", "/ _", "/ #_#", "(", "\\9", "$", "x" * 300, "<s>", "</s>", "<unk>"],
    *["[[a]", "a{" + "9" * 30 + "}", "(" * 2000, "(?a)(?u)", "\\g<x>", "^", "\\s"],
    *["char", "word", "ngram", "nplm", "lstm", "gru", "rnn", "translit", "language"],
    *[[], [[]], [0], [1, 1], ["a", "b"], ["", ""], [None], {}, {"": ""}, {"a": 1}, {"a": {"": 1}}],
]
ODD_PIECES = [
    *(bytes([byte]) for byte in b"\t\n\r \0\"',;\\-{}[]:0\x0b\x1c\x80\xff"),
    *[b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\r\n", b'""', b"sep=;", b"\\ud800", b"\\u0000"],
    *[b"nan", b"-inf", b"1e999", b"1e29", b"-1", b"9" * 30, b"9" * 5000, b"[" * 3000],
    *[b"<s>", b"</s>", b"<unk>", b"<UNK>", b"\\data\\", b"\\end\\", b"\\2-grams:", b"ngram 3=0"],
    *[b"<U+0020>", b"<U+D800>", b"<U+0061>", b"# unit: char\n"],
    *(text.encode() for text in ["ա", "😀", "\u0301", "\u2028", "\x85", "\xa0", "İ", "٣", "²"]),
]


def damaged_bytes(rng, content):
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(content) + 1)
        if rng.random() < 0.7:  # most damage keeps the UTF-8 whole, so that it gets further
            while at < len(content) and content[at] & 0xC0 == 0x80:
                at += 1
        lines = content.splitlines(keepends=True) or [b""]
        line, other = rng.randrange(len(lines)), rng.choice(lines)
        words = lines[line].split() or [b""]
        reworded = lines[line].replace(rng.choice(words), rng.choice(ODD_PIECES + words), 1)
        content = rng.choice(
            [
                content[:at],
                content[:at] + content[at + rng.randint(1, 8) :],
                content[:at] + rng.randbytes(1) + content[at + 1 :],
                *[content[:at] + rng.choice(ODD_PIECES) + content[at:]] * 3,
                *(
                    b"".join([*lines[:line], new, *lines[line + 1 :]])
                    for new in (b"", other, lines[line] + other, reworded, reworded)
                ),
            ]
        )
    return content


def damaged_value(rng, value):
    """A copy with one place changed, which is as likely to be near the top as deep down."""
    if isinstance(value, dict | list) and value and rng.random() < 0.93:
        value = copy.copy(value)
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        choice = rng.random()
        if choice < 0.07:
            del value[key]
        elif choice < 0.2 and isinstance(value, dict):
            value[str(damaged_value(rng, key))] = value[key]
        elif choice < 0.2:
            value.insert(rng.randrange(len(value)), value[key])
        else:
            value[key] = damaged_value(rng, value[key])
        return value
    if isinstance(value, str) and rng.random() < 0.5:
        at, odd = rng.randrange(len(value) + 1), [own for own in ODD_VALUES if type(own) is str]
        return value[:at] + rng.choice(odd) + value[at + rng.randrange(2) :]
    if type(value) is int and rng.random() < 0.5:
        return value + rng.choice([-1, 1])
    return rng.choice(ODD_VALUES)


def damaged_tensor(rng, tensor):
    extreme = tensor.copy()
    if tensor.size:
        limits = (np.finfo if tensor.dtype.kind == "f" else np.iinfo)(tensor.dtype)
        extreme.flat[rng.randrange(tensor.size)] = rng.choice([limits.min, limits.max, 0, 1])
    with np.errstate(all="ignore"):
        retyped = tensor.astype(rng.choice(["?", "u1", "i1", "u4", "i8", "u8", "f2", "f4", "f8"]))
        scaled = tensor * rng.choice([np.float64(1e200), np.float32(1e30), np.float32(0)])
    reshaped = [tensor[:0], tensor[1:], tensor[::-1], tensor.T, tensor.ravel(), tensor[None]]
    return rng.choice([extreme, extreme, retyped, scaled, rng.choice(reshaped)])


def forged(header, tensors):
    """A model file whose checksum is right, so that only its loader can tell what is wrong."""
    header = json.loads(json.dumps(header))
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    if isinstance(header, dict):
        described = (header.get(key) for key in ("kind", "config", "card"))
        header["checksum"] = ModelFile(*described, tensors).checksum()
    return safetensors.numpy.save(tensors, {"glassrnn": json.dumps(header)})
