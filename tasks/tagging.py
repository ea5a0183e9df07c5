"""python -m tasks.tagging: train a model that tags each token of a text."""

from dataclasses import asdict, dataclass
from itertools import chain
from typing import TYPE_CHECKING

from tasks import transfer
from tasks.command import main
from tasks.splits import read_splits, say_recurring
from tasks.task import Notes, Result, Task
from zoo.console import say
from zoo.data.restoration import read_restoration, restoration_examples
from zoo.data.reviews import imdb_text
from zoo.data.tagged import Tagged, TaggedSource, read_tagged
from zoo.fields import option
from zoo.heads.tagging.head import Head
from zoo.heads.tagging.metrics import baseline_metrics
from zoo.heads.tagging.tagset import TagSet
from zoo.heads.tagging.vocabulary import learn_words, with_words_of
from zoo.options import DATA, MODEL, START, EncoderOptions, TaggedOptions, TokenOptions, redefault
from zoo.text.splitting import Splitting
from zoo.text.vocabulary import unknown_rate
from zoo.training import run
from zoo.types import Scheme, SplitKind

if TYPE_CHECKING:
    from zoo.heads.objective import Objective
    from zoo.heads.tagging.predictor import Tagger

_REVIEWS = 16_000


@dataclass(frozen=True, kw_only=True)
class Options(transfer.TransferOptions, TokenOptions, TaggedOptions, run.RunOptions):
    """Train a recurrent tagger, for parts of speech, named entities or any other tags."""

    train: TaggedSource | None = option(
        None,
        START,
        "CoNLL, CoNLL-U, a table or tfds:NAME (default: restore capitals and punctuation)",
    )
    valid: TaggedSource | None = option(
        None, DATA, "sentences that choose the weights (default: held out)"
    )
    test: TaggedSource | None = option(None, DATA, "sentences to score the finished model on")
    valid_share: float = option(0.1, DATA, "share of sentences held out without --valid", 0, 1)
    scheme: Scheme | None = option(None, DATA, "how tags mark spans (default: as they look)")
    crf: bool | None = option(
        None, START, "a CRF rather than a softmax for each token (default: for span tags)"
    )
    char_filters: int = option(104, MODEL, "features of each word's spelling", 1, 16_385)

    cell: str = redefault("cell", "lstm")
    bidirectional: bool = redefault("bidirectional", True)
    layers: int = redefault("layers", 2)
    units: int = redefault("units", 104)
    embedding_size: int | None = redefault(
        "embedding_size", None, "width of token vectors (default: --units)"
    )
    dropout: float | None = redefault(  # type: ignore[assignment]
        "dropout", None, "share of features dropped around each layer (default: by the data's size)"
    )
    tokens: SplitKind | None = redefault(  # type: ignore[assignment]
        "tokens", None, "how the model splits raw text (default: as the training data is split)"
    )
    vocab_size: int = redefault(
        "vocab_size", 100_000, "most words to learn, and most further ones to take from --vectors"
    )
    max_length: int = redefault("max_length", 150, "train on longer sentences in parts")
    vectors: str | None = redefault(
        "vectors", None, "GloVe or word2vec text file, which also covers unseen words"
    )
    learning_rate: float = redefault("learning_rate", 5e-3)
    embedding_rate: float = redefault("embedding_rate", 1.0)
    adversarial: float | None = redefault(
        "adversarial", None, "also train on token vectors moved by this share of their norm"
    )


class TaggingTask(Task[Options, "Tagger"]):
    """Tagged sentences."""

    name, options_type, sample = "tagging", Options, "we met anna in paris"

    def __init__(self, options: Options) -> None:
        self.tagset, self.splits = _read(options)
        sentences, has_spans = self.splits["train"].tokens, self.tagset.scheme != "plain"
        self.metric = "f1" if has_spans else "accuracy"
        plain = Splitting("word", punctuation=False, splits_hyphens=False)
        splitting = plain if options.train is None else None
        self.tokenizer, self.vectors = learn_words(sentences, options, splitting)
        self._rows: list[int] | None = None
        if options.pretrained:
            self.source = transfer.read_source(self.name, options.pretrained)
            if self.source.config.task == self.name:
                self.tokenizer = self.source.tokenizer
            else:
                self.tokenizer, self._rows = with_words_of(self.source.tokenizer, self.tokenizer)
        # A run reads so large a text about once, and cannot learn it by heart.
        is_large = sum(map(len, sentences)) > 1_500_000
        self.options = options.filled(crf=has_spans, dropout=0.1 if is_large else 0.3)
        _describe(self._head(self.options), self.splits)

    @staticmethod
    def with_model_defaults(options: Options) -> Options:
        return transfer.with_source("tagging", options)

    def encoder(self, options: Options) -> EncoderOptions:
        """Pretrained vectors are among a word's features, and need not match its learned one."""
        return run.sized_for({}, options)

    def model(self, options: Options, dtype: str) -> "Tagger":
        from zoo.heads.tagging.predictor import Tagger

        return Tagger(self.tokenizer, self.encoder(options), self._head(options), dtype)

    def objective(self, model: "Tagger", options: Options) -> "Objective":
        from zoo.heads.tagging.objective import Tagging

        if self.vectors is not None:
            model.network.features.pretrained.assign(self.vectors)
            say(f"vectors for {len(model.lexicon.pretrained_ids):,} words")
        if self.source:
            same = {"tagset": asdict(self.tagset), "crf": options.crf}
            is_same = same.items() <= self.source.config.head.items()
            transfer.start_from(self.source, model, is_same, self._rows)
        if self._rows:  # the encoder has never met these features, so they start out silent
            model.network.features.kernel.assign(0 * model.network.features.kernel)
        train, valid = self.splits["train"], self.splits["valid"]
        run.describe(model, unknown_rate(model.encode(valid.tokens)))
        return Tagging(model, train, valid, options.batch_size, options.max_length)

    def notes(self, model: "Tagger") -> Notes:
        train, valid = self.splits["train"], self.splits["valid"]
        baseline = baseline_metrics(self.tagset, train, valid)
        notes: Notes = {"scheme": self.tagset.scheme, "baseline": baseline}
        if model.head.restores:
            passage = max(valid.tokens[:3], key=len)
            notes |= {"given": " ".join(passage), "sample": str(model.predict([passage])[0])}
        return notes

    def _head(self, options: Options) -> Head:
        inherited = self.source.config.head.get("vector_size", 0) if self.source else 0
        return Head(
            self.tagset,
            crf=bool(options.crf),
            filters=options.char_filters,
            vector_size=inherited if self.vectors is None else self.vectors.shape[1],
            conllu_column=self.splits["train"].conllu_column,
            restores=options.train is None,
            join=transfer.join_of(self.source),
        )


def train(options: Options) -> "Result[Tagger]":
    """Trains and saves a tagger. `train`, `valid` and `test` may be (tokens, tags) pairs."""
    return TaggingTask.run(options)


def _read(options: Options) -> tuple[TagSet, dict[str, Tagged]]:
    """The tags, and the sentences of each split that there is."""
    if options.train is None:
        reviews = imdb_text()
        train = restoration_examples(reviews.texts[:_REVIEWS], reviews.origin)
    else:
        train = read_tagged(options.train, options)
    tagset = TagSet.learn(train.tags, train.scheme(options.scheme))
    read = read_restoration if options.train is None else read_tagged
    splits = read_splits(
        train,
        options,
        read=lambda source: read(source, options, tagset.tags),
        hold_out=lambda: train.hold_out(options.valid_share, options.seed),
    )
    return tagset, splits


def _describe(head: Head, splits: dict[str, Tagged]) -> None:
    tagset = head.tagset
    for name, data in splits.items():
        given = list(chain.from_iterable(data.tags))
        meant = list(chain.from_iterable(map(tagset.in_scheme, data.tags)))
        notes = [f"{name:<7} {len(data):,} sentences, {len(given):,} tokens: {data.origin}"]
        if mended := sum(map(str.__ne__, given, meant)):
            notes.append(f"{mended:,} tags rewritten as {tagset.scheme}")
        if unseen := len(meant) - sum(map(set(tagset.tags).__contains__, meant)):
            notes.append(f"{unseen:,} have a tag that training lacks")
        say("; ".join(notes))
    say_recurring({name: map(tuple, data.tokens) for name, data in splits.items()}, "sentences")
    shown = " ".join(tagset.tags[:20]) + (" …" if len(tagset.tags) > 20 else "")
    layer = "CRF" if head.crf else "softmax"
    say(f"tags    {len(tagset.tags):,}, scheme {tagset.scheme}, under a {layer}: {shown}")


if __name__ == "__main__":
    main(TaggingTask)
