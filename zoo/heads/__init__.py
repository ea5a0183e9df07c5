"""One folder for each task, on a shared encoder."""

PREDICTORS = {
    "sentiment": "zoo.heads.sentiment.predictor:Classifier",
    "tagging": "zoo.heads.tagging.predictor:Tagger",
    "language_model": "zoo.heads.language_model.predictor:LanguageModel",
    "seq2seq": "zoo.heads.seq2seq.predictor:Translator",
}
"""The class that opens each task's saved models. Named, so that only the one in use is imported."""
