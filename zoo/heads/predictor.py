"""What every trained model offers, whatever its task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import keras
import numpy as np

from zoo import runtime
from zoo.console import Output, Tell, silent
from zoo.data.batching import Indices, groups, inference_batches, pad
from zoo.data.corpus import as_texts
from zoo.data.files import as_lines
from zoo.data.tables import Table
from zoo.fields import Checked
from zoo.heads.encoder import Encoder
from zoo.heads.inspection import Inspection
from zoo.heads.parallel import side_by_side
from zoo.options import EncoderOptions, FileOptions
from zoo.text.tokenizer import Tokenizer
from zoo.types import Floats, Ids, Join, Metrics, Tensor, Tree

Answer = Callable[[list[str]], list[Any]]
"""`predict` for some cells or lines, with the options of a command."""


class Predictor(ABC):
    """A network with its tokenizer: raw text in, typed results out."""

    task: ClassVar[str]
    head_type: ClassVar[Any]
    """The dataclass of the task's own settings, as config.json stores them under "head"."""
    predict_options: ClassVar[type[Checked]] = Checked
    """Its fields are the keyword arguments of `predict`."""
    input_options: ClassVar[type[FileOptions]]
    """The type of the options that say how to read texts without their answers."""
    file_options: ClassVar[type[Checked]]
    """The type of `evaluate`'s options."""

    unit = "example"
    """What `evaluate` counts."""
    loss_unit: str | None = None
    """What the loss is averaged over, if not that."""

    answer_columns: Sequence[str]
    """What a result's `cells` are called in a spreadsheet."""

    keras_model: keras.Model
    """The network on [batch, time] token ids."""
    vector_model: keras.Model
    """Its part that gives one vector for each row of ids."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        options: EncoderOptions,
        head: Any,
        dtype: str = "float32",
        join: Join = "each",
    ) -> None:
        self.tokenizer, self.options, self.head = tokenizer, options, head
        self.encoder = Encoder(options, tokenizer.size, dtype, join)

    @abstractmethod
    def predict(self, texts: Iterable[str]) -> list[Any]:
        """One result for each text: a dataclass whose `str` is what `zoo predict` prints."""

    @abstractmethod
    def evaluate(
        self, source: Any, options: Any = None, tell: Tell = silent
    ) -> tuple[int, Metrics]:
        """The number of examples in a file, a folder or memory, and the model's figures on them.

        `tell` gets a line on what was read, and what was left out.
        """

    @abstractmethod
    def measure(self, data: Any, /) -> Metrics:
        """The model's figures on data that has been read."""

    @abstractmethod
    def signatures(self, tokenizer: Any) -> dict[str, Any]:
        """The export's TensorFlow functions by name, given what `graph_tokenizer` gave."""

    @abstractmethod
    def inspection(self) -> Inspection:
        """What `zoo.analysis` needs to look inside the model."""

    @abstractmethod
    def head_parts(self) -> dict[str, keras.layers.Layer]:
        """Like `Encoder.parts`, for the layers above the encoder."""

    @abstractmethod
    def input_table(self, path: Path, options: Any) -> Table | None:
        """A source of texts as a table, with the column that this model reads, if it is one."""

    def graph_tokenizer(self) -> Any:
        """The tokenizer in TensorFlow's ops."""
        from zoo.text.graph import GraphTokenizer

        return GraphTokenizer(self.tokenizer)

    def from_cell(self, cell: str, options: Any) -> Any:
        """What `predict` takes for a cell of that column."""
        return cell

    def count_cut(self, texts: Iterable[Any]) -> int:
        """How many of the texts `predict` would read only in part."""
        return self.tokenizer.count_cut(text for text in texts if isinstance(text, str))

    def texts_in(self, lines: Iterator[str], name: str, options: Any) -> Iterator[Any]:
        """What `predict` takes for the lines, with their ends, of a file of this name."""
        return as_lines(lines)

    def respond(
        self, lines: Iterator[str], name: str, options: Any, answer: Answer, output: Output
    ) -> None:
        """Prints the answers to `texts_in` them."""
        for texts in groups(self.texts_in(lines, name, options)):
            output.results(answer(texts))

    def stream(self, text: str, **options: Any) -> Iterator[str]:
        """What `zoo predict` prints for one text, in pieces as they become ready."""
        yield str(self.predict([text], **options)[0])

    def embed(self, texts: Iterable[str]) -> Floats:
        """[texts, width]: the encoder's summary of each text."""
        return self.vectors(self.encode(texts))

    def encode(self, texts: Iterable[str]) -> list[Ids]:
        """The token ids of each text. A lone string is one text."""
        return list(map(self.tokenizer.encode, as_texts(texts)))

    def named_weights(self) -> dict[str, keras.Variable]:
        """Every weight, under a name that no change of class or attribute names affects."""
        named: dict[int, tuple[str, keras.Variable]] = {}
        for name, layer in (self.encoder.parts() | self.head_parts()).items():
            for weight in layer.weights:  # a tied weight keeps its first name
                named.setdefault(id(weight), (f"{name}/{weight.name}", weight))
        return dict(named.values())

    @cached_property
    def vectors(self) -> Callable[[Sequence[Ids]], Floats]:
        """`embed`, of encoded texts."""
        return batched(self.vector_model)


def batched(model: keras.Model) -> Callable[[Sequence[Ids]], Floats]:
    """A model of [batch, time] ids as a function of any number of sequences of any lengths.

    It is traced once, where `Model.predict` would spend tens of milliseconds on every call.
    """
    backend = runtime.backend()

    def forward(batch: Tree) -> Tensor:
        return keras.ops.cast(model(batch["ids"], training=False), "float32")

    run = backend.traced(forward, {"ids": model.input}, model.variables)
    width = model.output.shape[-1]

    def apply(sequences: Sequence[Ids]) -> Floats:
        def one_batch(indices: Indices) -> None:
            rows = [sequences[index] for index in indices]
            ids = pad(rows, backend.padded_size(len(rows)), backend.padded_size(len(rows[0])))
            outputs[indices] = np.asarray(run({"ids": ids}))[: len(rows)]

        outputs = np.empty((len(sequences), width), np.float32)
        list(side_by_side(one_batch, inference_batches([len(ids) for ids in sequences])))
        return outputs

    return apply
