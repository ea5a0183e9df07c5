"""The benchmarks' networks in PyTorch, on its fused layers.

Nothing is packed, which is faster, though padding then leaks into the states.
"""

import torch
from torch import nn
from torch.nn import functional

from benchmarks.speed.harness import seconds
from zoo.text.lexicon import CASE, CASES, FIRST_CHARACTER, WORD

KEY_SIZE = 64


def recurrent(shape, size, layers, bidirectional):
    kind = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}[shape.cell]
    return kind(size, shape.units, layers, batch_first=True, bidirectional=bidirectional)


def table(rows, size):
    """With large logits, a tied softmax would slow down on subnormal numbers."""
    return nn.Embedding.from_pretrained(0.02 * torch.randn(rows, size), freeze=False)


class Sentiment(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.table = table(shape.vocabulary, shape.size)
        self.stack = recurrent(shape, shape.size, shape.layers, shape.bidirectional)
        self.output = nn.Linear(shape.units * (1 + shape.bidirectional), shape.outputs)

    def forward(self, batch):
        ids = batch["ids"]
        outputs = self.stack(self.table(ids))[0].masked_fill((ids == 0)[..., None], -1.0)
        return functional.cross_entropy(self.output(outputs.max(1).values), batch["targets"])


class Tagging(Sentiment):
    """It too spells out each distinct word of a batch once."""

    def __init__(self, shape):
        super().__init__(shape)
        self.cases, self.letters = table(CASES, shape.size), table(500, 16)
        self.convolution, self.mixing = nn.Conv1d(16, 104, 4, padding=1), nn.Linear(104, shape.size)

    def scores(self, batch):
        features = batch["features"]
        spelled = self.convolution(self.letters(features[:, FIRST_CHARACTER:]).mT).amax(2)
        words = self.table(features[:, WORD]) + self.cases(features[:, CASE]) + self.mixing(spelled)
        return self.output(self.stack(functional.embedding(batch["places"], words))[0])

    def forward(self, batch):
        return functional.cross_entropy(self.scores(batch).flatten(0, 1), batch["states"].flatten())


class LanguageModel(Sentiment):
    def __init__(self, shape):
        super().__init__(shape._replace(outputs=shape.size))

    def forward(self, batch):
        outputs = self.stack(self.table(batch["ids"]))[0].flatten(0, 1)
        logits = self.output(outputs) @ self.table.weight.T
        return functional.cross_entropy(logits, batch["targets"].flatten())


class Seq2Seq(nn.Module):
    def __init__(self, shape):
        super().__init__()
        units, levels = shape.units, range(shape.layers)
        self.units, self.parts = units, 1 + (shape.cell == "lstm")
        self.source, self.target = table(shape.vocabulary, units), table(shape.outputs, units)
        self.skip, self.norm = nn.Linear(units, 2 * units), nn.LayerNorm(units)
        self.bridge = nn.Linear(2 * units, units * self.parts * shape.layers)
        self.encoder = nn.ModuleList(
            recurrent(shape, units * min(n + 1, 2), 1, True) for n in levels
        )
        self.decoder = nn.ModuleList(recurrent(shape, units, 1, False) for _ in levels)
        self.of_source = nn.ModuleList(nn.Linear(2 * units, KEY_SIZE + units) for _ in levels)
        self.of_query = nn.ModuleList(nn.Linear(units, KEY_SIZE + units) for _ in levels)

    def encode(self, source):
        seen = self.source(source)
        for level, layer in enumerate(self.encoder):
            seen = layer(seen)[0] + (seen if level else self.skip(seen))
        memories = [own(seen).split([KEY_SIZE, self.units], 2) for own in self.of_source]
        state = self.bridge(seen[:, 0]).tanh()[None].split(self.units, 2)
        return (memories, source[:, None] > 0), [part.contiguous() for part in state]

    def decode(self, previous, encoded, state):
        """Several rows in turn may share each source."""
        x, (memories, mask), after = self.target(previous), encoded, []
        for level, layer in enumerate(self.decoder):
            own = state[self.parts * level :][: self.parts]
            outputs, own = layer(x, own if self.parts > 1 else own[0])
            x, after = x + outputs, after + (list(own) if self.parts > 1 else [own])
            grouped = self.of_query[level](x).reshape(len(mask), -1, KEY_SIZE + self.units)
            queries, direct = grouped.split([KEY_SIZE, self.units], 2)
            found = functional.scaled_dot_product_attention(queries, *memories[level], mask)
            x = x + (direct + found).tanh().view_as(x)
        return self.norm(x), after

    def forward(self, batch):
        outputs, _ = self.decode(batch["previous"], *self.encode(batch["source"]))
        targets, is_real = batch["targets"], batch["targets"] > 0
        logits = outputs[is_real] @ self.target.weight.T
        return functional.cross_entropy(logits, targets[is_real], label_smoothing=0.1)


NETWORKS = {
    "sentiment": Sentiment,
    "tagging": Tagging,
    "language_model": LanguageModel,
    "seq2seq": Seq2Seq,
}


def _started(threads, shape):
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    return NETWORKS[shape.task](shape)


def _tensors(batch):
    return {name: torch.tensor(array).long() for name, array in batch.items()}


def training(threads, shape, batches):
    model, batches = _started(threads, shape), list(map(_tensors, batches))
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def step(batch):
        optimizer.zero_grad()
        model(batch).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()

    return {"step": seconds(lambda: list(map(step, batches)))}


@torch.inference_mode()
def writing(threads, shape, sizes):
    """Plain sampling, with no spelling."""
    model, cell = _started(threads, shape), nn.LSTMCell(shape.size, shape.units)

    def write(texts, tokens):
        token, state = torch.tensor([2] * texts), None
        for _ in range(tokens):
            state = cell(model.table(token), state)
            chances = (model.output(state[0]) @ model.table.weight.T).softmax(1)
            token = torch.multinomial(chances, 1)[:, 0]
            token.tolist()

    return {size: seconds(lambda size=size: write(*size)) for size in sizes}


@torch.inference_mode()
def searching(threads, shape, cases, beam, steps):
    """A bare beam search of a fixed length on ready-made ids: it keeps no finished texts."""
    model = _started(threads, shape)

    def search(source):
        encoded, state = model.encode(torch.tensor(source).long())
        rows, state = len(source), [part.repeat_interleave(beam, 1) for part in state]
        texts, totals = torch.full((rows * beam, 1), 2), torch.zeros(rows, beam, 1)
        for _ in range(steps):
            outputs, state = model.decode(texts[:, -1:], encoded, state)
            gains = (outputs[:, 0] @ model.target.weight.T).log_softmax(1).view(rows, beam, -1)
            totals, chosen = (totals + gains).flatten(1).topk(beam)
            parents = (chosen // shape.outputs + beam * torch.arange(rows)[:, None]).flatten()
            texts = torch.cat([texts[parents], (chosen % shape.outputs).view(-1, 1)], 1)
            totals, state = totals[..., None], [part[:, parents] for part in state]
        return texts.tolist()

    return {name: seconds(lambda own=own: list(map(search, own))) for name, own in cases.items()}


@torch.inference_mode()
def tagging(threads, shape, cases):
    """The best path under pytorch-crf, on ready-made ids, with no confidences and no spans."""
    from torchcrf import CRF

    model, crf = _started(threads, shape), CRF(shape.outputs, batch_first=True)

    def tag(batches):
        return [crf.decode(model.scores(batch), batch["ids"] > 0) for batch in batches]

    cases = {name: list(map(_tensors, own)) for name, own in cases.items()}
    return {name: seconds(lambda own=own: tag(own)) for name, own in cases.items()}
