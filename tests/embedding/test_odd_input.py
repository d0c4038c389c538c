"""What data frames and arrays hand over is used as it is meant, or refused by name."""

import glassrnn
import numpy as np
import pandas as pd
import pytest
from glassrnn import InputError, nn
from model_kinds import KINDS, every_saved_kind
from numpy.testing import assert_array_equal

LAYERS = [kind for kind in KINDS if kind.build]
every_layer = pytest.mark.parametrize("kind", LAYERS, ids=lambda kind: kind.name)
X = np.random.default_rng(0).integers(-3, 4, (5, 2, 8)).astype(np.float32)


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


def odd_forms(values):
    """The same numbers in other types and layouts."""
    yield from (values.astype(dtype) for dtype in (np.float16, np.float64, ">f4", np.longdouble))
    yield from (np.asfortranarray(values), unaligned(values), values.tolist())
    for axis in range(values.ndim):
        yield np.flip(np.flip(values, axis).copy(), axis)
        yield np.repeat(values, 2, axis)[(slice(None),) * axis + (slice(None, None, 2),)]


def output(layer, x):
    y = layer(x)
    return y[0] if isinstance(y, tuple) else y


@every_saved_kind
def test_a_column_of_any_dtype_gives_what_a_list_gives(kind):
    model, texts = kind.load(), kind.texts
    index = range(len(texts), 0, -1)
    columns = [pd.Series(texts, index, dtype) for dtype in (object, "string", "category")]
    arrays = [np.repeat(np.array(texts, dtype), 2)[::2] for dtype in (str, object, "T")]
    for several in (*columns, *arrays, pd.Index(texts), iter(texts)):
        assert kind.call(model, several) == kind.call(model, texts)
    assert kind.call(model, pd.Series([], dtype=float)) == []


@every_saved_kind
@pytest.mark.parametrize("missing", [None, np.nan, pd.NA], ids=repr)
def test_a_missing_value_is_refused_with_its_position(kind, missing):
    model = kind.load()
    with pytest.raises(TypeError, match=r"item 1 is \w+, not str; drop or fill the missing"):
        kind.call(model, pd.Series(["a", missing, "b"], dtype=object))
    for method in kind.methods:
        with pytest.raises(TypeError, match=f"(got|is) {type(missing).__name__}"):
            method(model, missing)


@every_saved_kind
def test_what_is_no_column_of_text_is_refused(kind):
    model = kind.load()
    for value, message in [
        (pd.DataFrame({"text": kind.texts}), "one column of them, got DataFrame"),
        (np.array([kind.texts]), "got ndarray"),
        (b"text", "got bytes"),
        (pd.Series([1, 2]), "item 0 is int, not str$"),
        ([["a"]], "item 0 is list"),
    ]:
        with pytest.raises(TypeError, match=message):
            kind.call(model, value)


def test_the_functions_name_a_missing_value_too(hy):
    column = pd.Series(["բարև", "ձեզ", None])
    for call in (
        lambda: list(hy.stream(column)),
        lambda: glassrnn.romanize(column, "hy"),
        lambda: glassrnn.evaluate(hy, column),
        lambda: glassrnn.train(column, rules="hy"),
        lambda: glassrnn.lm.train(column),
    ):
        with pytest.raises(TypeError, match=r"item 2 is .* missing values"):
            call()


@every_layer
def test_other_dtypes_and_strided_views_give_the_same(kind):
    layer = kind.load()
    for x in (*odd_forms(X), X.astype(np.int8)):
        assert_array_equal(output(layer, x), output(layer, X))


def test_ids_and_samples_may_be_strided_too():
    ids, sample = np.arange(6, dtype=np.int32).reshape(3, 2), X.reshape(10, 8)
    for layer in (nn.Embedding(6, 4), nn.GRU(6, 4)):
        for odd in (ids.astype(">u2"), np.asfortranarray(ids), unaligned(ids)):
            assert_array_equal(output(layer, odd), output(layer, ids))
    for odd in (*odd_forms(sample), pd.DataFrame(sample)):
        assert_array_equal(glassrnn.hellinger(odd, -sample), glassrnn.hellinger(sample, -sample))


@every_layer
def test_what_holds_no_real_numbers_is_refused(kind):
    for x in (
        X.astype(complex),
        X.astype(str),
        np.where(X > 0, X, None),
        np.where(X > 0, X, pd.NA),
    ):
        with pytest.raises(InputError, match="x must hold real numbers"):
            kind.load()(x)


@every_layer
def test_nan_stays_in_its_own_sequence(kind):
    layer, spoiled = kind.load(), X.copy()
    spoiled[2, 0, 0] = np.nan
    assert np.isnan(output(layer, spoiled)[..., 0, :]).any()
    assert_array_equal(output(layer, spoiled)[..., 1, :], output(layer, X)[..., 1, :])
