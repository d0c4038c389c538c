"""What holds for any text. The properties of restoring alone are in translit/."""

from functools import cache

import glassrnn
from hypothesis import given, settings
from hypothesis import strategies as st
from model_kinds import BY_NAME, every_saved_kind

SPELLINGS = {"а": ["a"], "ж": ["zh", "j"], "к": ["k"], "щ": ["sch"], "ю": ["yu", "u"], "_": ["_"]}
UNITS = [(latin, native) for native, own in SPELLINGS.items() for latin in own]
words = st.lists(st.sampled_from(UNITS), min_size=1, max_size=6)


@cache
def loaded(name):
    return BY_NAME[name].load()


@every_saved_kind
@settings(max_examples=25)
@given(data=st.data())
def test_a_result_does_not_depend_on_its_batch(kind, data):
    pieces = st.sampled_from(" ".join(kind.texts).split()) | st.text(max_size=3)
    texts = data.draw(st.lists(st.lists(pieces, max_size=8).map(" ".join), max_size=6))
    model = loaded(kind.name)
    assert kind.call(model, texts) == [kind.call(model, [text])[0] for text in texts]


@settings(max_examples=40)
@given(sentences=st.lists(st.lists(words, min_size=1, max_size=3), min_size=1, max_size=8))
def test_aligned_labels_spell_the_native_side_again(sentences):
    pairs = [
        tuple(" ".join("".join(unit[side] for unit in word) for word in own) for side in (0, 1))
        for own in sentences
    ]
    alignment = glassrnn.align(pairs)
    assert len(alignment.failed) < len(pairs) == len(alignment.pairs) + len(alignment.failed)
    found = zip(alignment.labelled.latin(), alignment.labelled.outputs(), strict=True)
    for pair, (latin, labels) in zip(alignment.pairs, found, strict=True):
        assert (latin, len(labels)) == (pair.source, len(latin))
        assert "".join(labels) == pair.targets[0]
