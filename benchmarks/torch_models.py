"""The language models and the Turing machine, written plainly in PyTorch."""

import torch
from torch.nn import functional

CELLS = {"rnn": torch.nn.RNN, "gru": torch.nn.GRU, "lstm": torch.nn.LSTM}


class LanguageModel(torch.nn.Module):
    """The window model takes ready-made windows, (steps, batch, order - 1)."""

    def __init__(self, tokens, shape):
        super().__init__()
        self.shape, self.dropout = shape, torch.nn.Dropout(shape.dropout)
        self.output = torch.nn.Linear(shape.hidden, tokens)
        if shape.embedding:
            self.embedding = torch.nn.Embedding(tokens, shape.embedding)
        else:
            self.embedding = torch.nn.Embedding.from_pretrained(torch.eye(tokens))
        if shape.tied:
            self.embedding.weight = self.output.weight
        width = shape.embedding or tokens
        if shape.type == "nplm":
            self.body = torch.nn.Linear((shape.order - 1) * width, shape.hidden)
        else:
            between = shape.dropout if shape.layers > 1 else 0
            self.body = CELLS[shape.type](width, shape.hidden, shape.layers, dropout=between)

    def forward(self, ids, state=None):
        x = self.dropout(self.embedding(ids)) if self.shape.embedding else self.embedding(ids)
        if self.shape.type == "nplm":
            features = torch.tanh(self.body(x.flatten(2)))
        else:
            features, state = self.body(x, state)
        return self.output(self.dropout(features)), state


class NTM(torch.nn.Module):
    """Addresses both heads in one pass, which is quicker than one after the other."""

    def __init__(self, inputs, hidden=100, rows=128, width=20):
        super().__init__()
        self.rows, self.width = rows, width
        self.controller = torch.nn.LSTMCell(inputs + width, hidden)
        self.heads = torch.nn.Linear(hidden, 4 * width + 12)
        self.first_read = torch.nn.Parameter(torch.zeros(width))
        self.first_weights = torch.nn.Parameter(torch.rand(2, rows))

    def address(self, controls, memory, previous):
        key, strength, gate, shift, sharpness = controls.split([self.width, 1, 1, 3, 1], dim=2)
        key, shift = key.tanh(), shift.softmax(2)
        norms = key.norm(dim=2, keepdim=True) * memory.norm(dim=2)[:, None]
        by_content = (functional.softplus(strength) * (key @ memory.mT) / (norms + 1e-8)).softmax(2)
        gated = torch.lerp(previous, by_content.float(), gate.sigmoid().float())
        shifted = sum(shift[..., s, None] * gated.roll(s - 1, 2) for s in range(3))
        return ((1 + functional.softplus(sharpness)) * (shifted + 1e-12).log()).softmax(2)

    def forward(self, x):
        batch, state, outputs = x.shape[1], None, []
        memory = torch.full((batch, self.rows, self.width), 1e-6)
        read = self.first_read.tanh().expand(batch, -1)
        weights = self.first_weights.softmax(1).expand(batch, -1, -1)
        for step in x:
            state = self.controller(torch.cat([step, read], 1), state)
            controls = self.heads(state[0]).clamp(-20, 20)
            heads, erase, add = controls.split([2 * self.width + 12, self.width, self.width], 1)
            weights = self.address(heads.unflatten(1, (2, -1)), memory, weights)
            read = (weights[:, :1] @ memory)[:, 0]
            change = add.tanh()[:, None] - memory * erase.sigmoid()[:, None]
            memory = torch.addcmul(memory, weights[:, 1, :, None], change)
            outputs.append(torch.cat([state[0], read], 1))
        return torch.stack(outputs)
