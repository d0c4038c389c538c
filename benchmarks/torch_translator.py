"""The translators and a batched beam search in PyTorch.

The GRUs are PyTorch's own: they do the same arithmetic as Cho's cell, and run faster than that cell
written out in Python would.
"""

import math

import torch
from torch import nn

END, UNKNOWN = 0, 1


class GrConv(nn.Module):
    def __init__(self, inputs, hidden):
        super().__init__()
        self.leaves, self.merge = nn.Linear(inputs, hidden), nn.Linear(2 * hidden, hidden + 3)

    def forward(self, x, lengths):
        """Longest first, so that a sentence drops out of the batch at its root."""
        order = lengths.argsort(descending=True)
        nodes, lengths, roots = self.leaves(x[order]), lengths[order].tolist(), []
        for level in range(1, lengths[0] + 1):
            running = sum(length > level for length in lengths)
            roots.append(nodes[running:, 0])
            left, right = nodes[:running, :-1], nodes[:running, 1:]
            merged, gates = self.merge(torch.cat([left, right], 2)).tensor_split([-3], 2)
            both, take_left, take_right = gates.softmax(2).split(1, 2)
            nodes = (both * merged.relu()).addcmul(take_left, left).addcmul(take_right, right)
        return torch.cat(roots[::-1])[order.argsort()]


class Translator(nn.Module):
    def __init__(self, source_tokens, target_tokens, shape):
        super().__init__()
        hidden, width, self.attends = shape.hidden, shape.embedding, shape.encoder == "attention"
        context, self.dropout = hidden * (1 + self.attends), nn.Dropout(shape.dropout)
        self.source = nn.Embedding(source_tokens, width)
        self.target = nn.Embedding(target_tokens, width)
        if shape.encoder == "grconv":
            self.encoder = GrConv(width, hidden)
        else:
            self.encoder = nn.GRU(width, hidden, batch_first=True, bidirectional=self.attends)
        self.start = nn.Linear(context, hidden)
        self.cell = nn.GRUCell(width + context, hidden)
        if self.attends:
            self.keys, self.query = nn.Linear(context, hidden), nn.Linear(hidden, hidden, False)
            self.scorer = nn.Parameter(torch.randn(hidden) / hidden**0.5)
        else:  # training can take all steps in one call
            self.recurrent = nn.GRU(width + context, hidden, batch_first=True)
        self.readout = nn.Linear(hidden + width + context, 2 * width)
        self.output = nn.Linear(width, target_tokens)
        self.target.weight = self.output.weight

    def encode(self, ids, lengths):
        """The first state, and what `look` needs; each has a row for each sentence."""
        x = self.dropout(self.source(ids))
        if isinstance(self.encoder, GrConv):
            summary = self.encoder(x, lengths)
        else:
            packed = nn.utils.rnn.pack_padded_sequence(x, lengths, True, enforce_sorted=False)
            outputs, states = self.encoder(packed)
            summary = torch.cat(list(states), 1)
        if not self.attends:
            return self.start(summary).tanh(), (summary,)
        annotations = self.dropout(nn.utils.rnn.pad_packed_sequence(outputs, True)[0])
        padding = torch.arange(annotations.shape[1]) >= lengths[:, None]
        keys = self.keys(annotations)
        return self.start(summary).tanh(), (annotations.to(keys.dtype), keys, padding)

    def look(self, state, memory):
        """`state` is (sentences, hypotheses, hidden); the hypotheses share their sentence."""
        if not self.attends:
            return memory[0][:, None].expand(-1, state.shape[1], -1)
        annotations, keys, padding = memory
        scores = (self.query(state)[:, :, None] + keys[:, None]).tanh_() @ self.scorer
        return scores.masked_fill(padding[:, None], -math.inf).softmax(2) @ annotations

    def step(self, embedded, state, memory):
        read = torch.cat([embedded, self.look(state, memory)], 2)
        return read, self.cell(read.flatten(0, 1), state.flatten(0, 1)).view_as(state)

    def logits(self, read, states):
        pieces = self.readout(torch.cat([states, read], 2))
        return self.output(self.dropout(torch.maximum(*pieces.chunk(2, 2))))

    def forward(self, ids, lengths, previous):
        state, memory = self.encode(ids, lengths)
        embedded = self.dropout(self.target(previous))
        if not self.attends:
            read = torch.cat([embedded, self.look(embedded, memory)], 2)
            return self.logits(read, self.recurrent(read, state[None])[0])
        state, steps = state[:, None], []
        for own in embedded.split(1, 1):
            steps.append(self.step(own, state, memory))
            state = steps[-1][1]
        return self.logits(*(torch.cat(part, 1) for part in zip(*steps, strict=True)))

    @torch.inference_mode()
    def beam_search(self, ids, lengths, width, limit):
        """As ours: an ended hypothesis narrows the beam, and a finished sentence leaves."""
        state, memory = self.encode(ids, lengths)
        state, sentences = state[:, None], torch.arange(len(ids))
        scores, room = torch.zeros(len(ids), 1), torch.full((len(ids), 1), width)
        written = torch.full((len(ids), 1, 1), END)
        finished = [[] for _ in sentences]
        for step in range(limit + 1):
            read, state = self.step(self.target(written[:, :, -1]), state, memory)
            totals = self.logits(read, state).log_softmax(2, dtype=torch.float32)
            totals[:, :, UNKNOWN if step else slice(2)] = -math.inf
            if step == limit:
                totals[:, :, END + 1 :] = -math.inf
            scores, places = totals.add_(scores[:, :, None]).flatten(1).topk(width)
            scores.masked_fill_(torch.arange(width) >= room, -math.inf)
            parents, tokens = places // totals.shape[2], places % totals.shape[2]
            rows = torch.arange(len(sentences))[:, None]
            state = state[rows, parents]
            written = torch.cat([written[rows, parents], tokens[:, :, None]], 2)
            ended = (tokens == END) & scores.isfinite()
            ends = sentences[ended.nonzero()[:, 0]], scores[ended], written[ended]
            for sentence, score, output in zip(*(part.tolist() for part in ends), strict=True):
                finished[sentence].append((score / (step + 1), output[1:-1]))
            room = room - ended.sum(1, keepdim=True)
            going = scores.masked_fill_(ended, -math.inf).isfinite().any(1)
            if not going.any():
                break
            if not going.all():
                kept = (part[going] for part in (state, sentences, scores, room, written, *memory))
                state, sentences, scores, room, written, *memory = kept
        return [max(own)[1] for own in finished]
