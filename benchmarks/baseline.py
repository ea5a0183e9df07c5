"""The linear model that a recurrent one has to beat: TF-IDF with logistic regression."""

from functools import partial

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.pipeline import make_pipeline

METRICS = {"accuracy": accuracy_score, "macro_f1": partial(f1_score, average="macro")}
WORDS = [{"ngram_range": (1, 1)}, {"ngram_range": (1, 2)}]
CHARACTERS = [{"analyzer": "char", "ngram_range": (1, 3)}]


def best_linear_model(train, valid, features=WORDS, metric="accuracy"):
    """The best on `valid` of a small grid. Both are lists of (text, label) pairs."""
    (texts, labels), (valid_texts, valid_labels) = (
        zip(*train, strict=True),
        zip(*valid, strict=True),
    )
    candidates = []
    for settings in features:
        vectorizer = TfidfVectorizer(sublinear_tf=True, **settings)
        matrix, valid_matrix = vectorizer.fit_transform(texts), vectorizer.transform(valid_texts)
        for strength in (1, 4, 16, 64):
            model = LogisticRegression(
                C=strength, solver="liblinear", dual=True, class_weight="balanced"
            )
            score = METRICS[metric](valid_labels, model.fit(matrix, labels).predict(valid_matrix))
            candidates.append((score, make_pipeline(vectorizer, model)))
    return max(candidates, key=lambda candidate: candidate[0])[1]
