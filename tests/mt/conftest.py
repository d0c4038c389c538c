from functools import cache

import pytest
from glassrnn import mt
from mt_texts import PAIRS, SMALL


@pytest.fixture(scope="session")
def trained():
    """`trained(encoder, unit)` learns the whole grammar, once."""

    @cache
    def train(encoder="attention", unit="subword"):
        return mt.train(PAIRS, encoder=encoder, unit=unit, epochs=120, threads=1, **SMALL)

    return train


@pytest.fixture
def saved(trained, tmp_path):
    def save(encoder="attention"):
        trained(encoder).save(tmp_path / f"{encoder}.model")
        return f"{encoder}.model"

    return save
