"""The public recurrent layers. Their arithmetic is in cpp/cells."""

from typing import Any

from glassrnn import _core
from glassrnn.errors import check_choice
from glassrnn.nn.recurrent import Recurrent


class LSTM(Recurrent):
    """PyTorch's LSTM: gates i, f, g, o and no peepholes. Its state is the pair (h, c)."""

    cell = _core.Cell.lstm
    state_parts = 2
    tape_names = (
        None,
        "cell",
        "previous_cell",
        "cell_input",
        "input_gate",
        "forget_gate",
        "output_gate",
    )


class GRU(Recurrent):
    """PyTorch's GRU, whose reset gate scales the recurrent product.

    With `reset_before` it is the cell of Cho et al., whose reset gate scales the state before
    that product. The two kinds' weights are not interchangeable.
    """

    tape_names = ("previous_output", None, "reset_gate", "update_gate", "candidate")

    def __init__(self, *sizes: int, reset_before: bool = False, **options: Any) -> None:
        self.cell = _core.Cell.gru_reset_before if reset_before else _core.Cell.gru
        super().__init__(*sizes, **options)


class RNN(Recurrent):
    """The Elman network, with `nonlinearity` "tanh" or "relu"."""

    tape_names = ("previous_output", None)

    def __init__(self, *sizes: int, nonlinearity: str = "tanh", **options: Any) -> None:
        check_choice("nonlinearity", nonlinearity, ("tanh", "relu"))
        self.cell = getattr(_core.Cell, nonlinearity)
        super().__init__(*sizes, **options)


CELLS: dict[str, type[Recurrent]] = {"lstm": LSTM, "gru": GRU, "rnn": RNN}
