"""The native extension. It converts nothing: arrays must have the stated dtype and layout."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from glassrnn.arrays import Floats, Ids, Lengths

WORD_STEPS: float
PAIR_STEPS: float
MOST_READINGS: int

def isa() -> str: ...
def supported_isas() -> list[str]: ...
def has_bfloat16() -> bool: ...
def empty(shape: Sequence[int]) -> Floats: ...

class Precision(IntEnum):
    float32 = 0
    bfloat16 = 1
    int8 = 2

class Matrix:
    def __init__(
        self, weights: Floats, transposed: bool, precision: Precision, threads: int
    ) -> None: ...
    def multiply(
        self, x: Floats, bias: Floats | None, add_to: Floats | None, threads: int
    ) -> Floats: ...

def add_outer(
    gradient: Floats,
    bias_gradient: Floats | None,
    dy: Floats,
    x: Floats,
    precision: Precision,
    threads: int,
) -> None: ...
def add_rows(
    to: Floats, to_ids: Ids | None, source: Floats, source_ids: Ids | None, threads: int
) -> None: ...
def apply_tanh(x: Floats, precision: Precision, threads: int) -> None: ...
def tanh_backward(y: Floats, dy: Floats, threads: int) -> Floats: ...
def spin_product(precision: Precision, repeats: int, /) -> float: ...
def log_softmax(logits: Floats, threads: int) -> None: ...
def dropout(x: Floats, rate: float, seed: int, threads: int) -> Floats: ...
def draw(logits: Floats, scale: float, uniform: float) -> int: ...

class Memory:
    controls: int
    tape_size: int
    def __init__(self, rows: int, width: int) -> None: ...
    def forward(
        self,
        controls: Floats,
        memory: Floats,
        weights: Floats,
        next_weights: Floats,
        tape: Floats,
        next_memory: Floats,
        read: Floats,
        threads: int,
        /,
    ) -> None: ...
    def backward(
        self,
        controls: Floats,
        memory: Floats,
        weights: Floats,
        next_weights: Floats,
        tape: Floats,
        d_read: Floats,
        d_memory: Floats,
        d_weights: Floats,
        d_controls: Floats,
        threads: int,
        /,
    ) -> None: ...

MOST_ORDERS: int
_Tables = list[tuple[Ids, Floats]]

def kneser_ney(
    ids: Ids, vocabulary: int, order: int
) -> tuple[_Tables, list[tuple[list[float], bool]]]: ...
def parse_arpa(content: bytes) -> tuple[list[str], _Tables]: ...
def format_arpa(
    tables: _Tables, spellings: list[str], write: Callable[[bytes], object]
) -> None: ...

class NgramStore:
    def __init__(self, tables: _Tables, spellings: list[str], by_characters: bool) -> None: ...
    def score_line(self, line: str, /) -> float: ...
    def score_lines(self, lines: tuple[str, ...], threads: int) -> list[float]: ...
    def score_tokens(self, ids: Ids) -> tuple[Floats, Ids]: ...
    def score_next(self, history: Ids) -> Floats: ...

class Cell(IntEnum):
    lstm = 0
    gru = 1
    gru_reset_before = 2
    tanh = 3
    relu = 4

def stage_gates(cell: Cell, /) -> list[int]: ...

class Batch:
    @overload
    def __init__(self, lengths: Lengths, /) -> None: ...
    @overload
    def __init__(self, steps: int, count: int) -> None: ...

class Direction:
    def __init__(
        self,
        input: Matrix | None,
        input_bias: Floats,
        recurrent: Sequence[Matrix],
        recurrent_bias: Floats,
    ) -> None: ...

class RecurrentLayer:
    def __init__(self, cell: Cell, directions: Sequence[Direction]) -> None: ...
    def forward(
        self,
        batch: Batch,
        x: Floats | Ids,
        state: Floats | None,
        memory: Floats | None,
        tape: Floats | None,
        threads: int,
    ) -> Floats: ...
    def backward(
        self,
        batch: Batch,
        transposed: Sequence[Sequence[Matrix]],
        dy: Floats,
        d_state: Floats | None,
        d_memory: Floats | None,
        tape: Floats,
        threads: int,
    ) -> tuple[Floats, Floats]: ...

def step_forward(
    layer: RecurrentLayer,
    projected: Floats,
    state: Floats,
    y: Floats,
    tape: Floats | None,
    threads: int,
    /,
) -> None: ...
def step_backward(
    layer: RecurrentLayer,
    transposed: Sequence[Matrix],
    dy: Floats,
    d_state: Floats,
    tape: Floats,
    d_projected: Floats,
    threads: int,
    /,
) -> None: ...

class Attended:
    def __init__(
        self,
        keys: Floats,
        values: Floats,
        lengths: Lengths,
        scorer: Floats,
        precision: Precision,
        /,
    ) -> None: ...
    def forward(
        self, queries: Floats, owners: Ids, weights: Floats, mix: Floats, threads: int, /
    ) -> None: ...
    def backward(
        self,
        queries: Floats,
        weights: Floats,
        d_mix: Floats,
        d_queries: Floats,
        d_keys: Floats,
        d_scorers: Floats,
        threads: int,
        /,
    ) -> None: ...

class Pyramid:
    nodes: int
    def __init__(self, batch: Batch, hidden: int) -> None: ...
    def forward(
        self,
        weights: Matrix,
        bias: Floats,
        leaves: Floats,
        roots: Floats,
        tape: tuple[Floats, Floats] | None,
        threads: int,
        /,
    ) -> None: ...
    def backward(
        self,
        transposed: Matrix,
        tape: tuple[Floats, Floats],
        d_roots: Floats,
        d_products: Floats,
        d_leaves: Floats,
        threads: int,
        /,
    ) -> None: ...

class Beam:
    def __init__(self, limits: Sequence[int], width: int) -> None: ...
    def advance(self, logits: Floats, threads: int) -> Ids: ...
    def finished(self) -> list[list[tuple[list[int], float]]]: ...

def softmax_loss(
    logits: Floats, targets: Ids, scale: float, smoothing: float, threads: int
) -> tuple[float, int]: ...
def adam_step(
    tensors: Sequence[Sequence[Floats]],
    max_norm: float,
    beta1: float,
    beta2: float,
    step_size: float,
    epsilon: float,
    keep: float,
    threads: int,
) -> float: ...

MOST_BINS: int

def widen_range(
    values: Floats, rows: Ids | None, low: Floats, high: Floats, threads: int
) -> None: ...
def count_bins(
    values: Floats,
    rows: Ids | None,
    low: Floats,
    high: Floats,
    counts: NDArray[np.uint16],
    threads: int,
) -> None: ...
def hellinger(
    a: NDArray[np.uint32], b: NDArray[np.uint32], a_total: float, b_total: float, threads: int
) -> NDArray[np.float64]: ...
def sum_by_count(
    a: NDArray[np.uint32], b: NDArray[np.uint32], terms: Floats, threads: int
) -> NDArray[np.float64]: ...

class Tagger:
    def __init__(
        self,
        layers: Sequence[RecurrentLayer],
        hidden: Matrix,
        hidden_bias: Floats,
        output: Matrix,
        output_bias: Floats,
    ) -> None: ...

class WordStore:
    def __init__(self, keys: NDArray[np.uint32], values: NDArray[np.uint8]) -> None: ...

def word_keys(words: list[str], foreign: bool) -> NDArray[np.uint32]: ...
def pair_keys(first: NDArray[np.uint32], second: NDArray[np.uint32]) -> NDArray[np.uint32]: ...
def letter_runs(words: list[str], length: int) -> NDArray[np.uint64]: ...
def run_contexts(runs: NDArray[np.uint64]) -> NDArray[np.uint64]: ...
def run_keys(runs: NDArray[np.uint64], length: int) -> NDArray[np.uint32]: ...
def first_non_text(items: tuple[object, ...]) -> int: ...

class Kind(IntEnum):
    other = 0
    space = 1
    line_break = 2
    letter = 3
    digit = 4
    sign = 5
    accent = 6
    intonation = 7
    native = 8

class Vocabulary:
    def __init__(
        self,
        symbols: NDArray[np.uint32],
        alphabet: str,
        composed: Mapping[tuple[int, int], int],
        allowed: Sequence[Sequence[int]],
        spellings: list[str],
        hashed_labels: list[str],
    ) -> None: ...

class Restorer:
    def __init__(
        self,
        tagger: Tagger,
        vocabulary: Vocabulary,
        store: WordStore,
        search: dict[str, Any],
        dictionary: dict[str, tuple[str, str, str] | None],
        convert_all: bool,
    ) -> None: ...
    def restore(self, texts: tuple[str, ...], threads: int) -> list[str]: ...
    def segments(
        self, text: str, readings: int
    ) -> list[tuple[int, int, str, list[tuple[str, float]]]]: ...
