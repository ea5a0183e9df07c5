"""python -m tasks.tagging: train a model that tags each token of a text."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, cast

import zoo
from tasks.command import Notes, Result, finished, main, read_splits
from zoo.console import say
from zoo.data.restoration import read_restoration, restoration_examples
from zoo.data.reviews import imdb_text
from zoo.data.tagged import Tagged, TaggedSource, read_tagged
from zoo.heads.tagging.head import Head
from zoo.heads.tagging.metrics import baseline_metrics
from zoo.heads.tagging.tagset import TagSet
from zoo.heads.tagging.vocabulary import learn_words
from zoo.options import (
    DATA,
    MODEL,
    START,
    EncoderOptions,
    TaggedOptions,
    TokenOptions,
    TrainingOptions,
    option,
    redefault,
)
from zoo.serving import folder
from zoo.text.splitting import Splitting
from zoo.text.vocabulary import unknown_rate
from zoo.training import run
from zoo.types import Scheme, SplitKind

if TYPE_CHECKING:
    from zoo.heads.tagging.predictor import Tagger

_REVIEWS = 16_000


@dataclass(frozen=True, kw_only=True)
class Options(TrainingOptions, TokenOptions, TaggedOptions, EncoderOptions):
    """Train a recurrent tagger, for parts of speech, named entities or any other tags."""

    train: TaggedSource | None = option(
        None,
        START,
        "CoNLL, CoNLL-U or JSON Lines (default: restore capitals and punctuation in IMDB reviews)",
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


def train(options: Options) -> "Result[Tagger]":
    """Trains and saves a tagger. `train`, `valid` and `test` may be (tokens, tags) pairs."""
    with folder.claimed(options.out, f"tagging-{run.model_name(options)}") as out:
        tagset, splits = _read(options)
        restores = options.train is None
        splitting = Splitting("word", punctuation=False, splits_hyphens=False) if restores else None
        tokenizer, vectors = learn_words(splits["train"].tokens, options, splitting)
        head = Head(
            tagset,
            crf=tagset.scheme != "plain" if options.crf is None else options.crf,
            filters=options.char_filters,
            vector_size=0 if vectors is None else vectors.shape[1],
            conllu_column=splits["train"].conllu_column,
            restores=restores,
        )
        _describe(head, splits)
        if options.dropout is None:
            # A run reads so large a text about once, and cannot learn it by heart.
            is_large = sum(map(len, splits["train"].tokens)) > 1_500_000
            options = replace(options, dropout=0.1 if is_large else 0.3)
        encoder = run.sized_for({}, options)
        dtype = run.start(encoder, options)

        from zoo.heads.tagging.objective import Tagging
        from zoo.heads.tagging.predictor import Tagger

        model = Tagger(tokenizer, encoder, head, dtype)
        if vectors is not None:
            model.network.features.pretrained.assign(vectors)
            say(f"vectors for {len(model.lexicon.pretrained_ids):,} words")
        objective = Tagging(
            model, splits["train"], splits["valid"], options.batch_size, options.max_length
        )
        run.describe(model, unknown_rate(model.encode(splits["valid"].tokens)))
        run.train_with_history(objective, options, out / folder.HISTORY)
        folder.save(model, out)

    model = cast("Tagger", zoo.load(out))
    metrics = {name: model.measure(data) for name, data in splits.items() if name != "train"}
    passage = max(splits["valid"].tokens[:3], key=len)
    notes: Notes = {
        "scheme": tagset.scheme,
        "baseline": baseline_metrics(tagset, splits["train"], splits["valid"]),
    }
    if restores:
        notes |= {"given": " ".join(passage), "sample": str(model.predict([passage])[0])}
    counts = {name: len(data) for name, data in splits.items()}
    return finished(model, out, options, splits["train"].origin, counts, metrics, notes)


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
    shown = " ".join(tagset.tags[:20]) + (" …" if len(tagset.tags) > 20 else "")
    layer = "CRF" if head.crf else "softmax"
    say(f"tags    {len(tagset.tags):,}, scheme {tagset.scheme}, under a {layer}: {shown}")


if __name__ == "__main__":
    main("tagging", Options, train, sample="we met anna in paris")
