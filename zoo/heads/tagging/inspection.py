"""Looking inside a tagger: its tags, and how sure of each it is."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from keras import ops

from zoo.data.files import bounded_lines, open_text
from zoo.data.folders import visible_files
from zoo.heads.inspection import Example, Inspection, Passage, first
from zoo.heads.tagging.batching import word_shapes
from zoo.heads.tagging.predictor import Tagger, Text
from zoo.options import TaggerInputOptions
from zoo.text.lexicon import FEATURES, WORD
from zoo.types import Floats, Named, Tensor


class TaggerInspection(Inspection):
    """The loss is that of the tags which the model gives."""

    legend, strongest = "each token's tag, paler where the model is less sure", 1.0

    def __init__(self, model: Tagger) -> None:
        self._model, self.stacks = model, {"encoder": model.encoder.stack}
        self.shapes = {"words": model.keras_model.input, "states": word_shapes(None)["ids"]}

    def read_file(self, path: Path, options: TaggerInputOptions) -> Iterator[Text]:
        for own in visible_files(path) if path.is_dir() else [path]:
            with open_text(own, options.encoding) as file:
                yield from self._model.texts_in(bounded_lines(file, own), str(own), options)

    def examples(self, texts: Iterable[Text], most_tokens: int) -> list[Example]:
        model = self._model
        texts = list(first(texts, lambda text: model.encode([text])[0], most_tokens))
        return [
            Example(
                {"words": ids, "states": model.head.tagset.state_ids([own.tags])}, own.tokens, own
            )
            for ids, own in zip(model.encode(texts), model.predict(texts), strict=True)
        ]

    def read(self, batch: Named) -> tuple[Tensor, Tensor]:
        ids, features = batch["words"][..., WORD], ops.reshape(batch["words"], (-1, FEATURES))
        places = ops.reshape(ops.arange(ops.shape(features)[0], dtype="int32"), ops.shape(ids))
        words = {"ids": ids, "features": features, "places": places}
        return ops.sum(self._model.network.losses(words, batch["states"], training=False)), ids

    def passage(self, example: Example, values: Floats) -> Passage:
        return Passage("", example.tokens, example.answer.confidences, example.answer.tags)
