"""Short English texts, made and labelled by rule, that show a classifier what "not" does.

Whole reviews hardly teach it: "not bad" stands in as many negative ones as positive ones.
"""

import math
import random
import re
from collections import Counter, defaultdict

from zoo.data.labelled import Labelled
from zoo.data.labels import label_ids
from zoo.errors import InputError

_ADJECTIVE = re.compile(
    r"\b(?:is|was|are|were|it's) (?:very|so|really|quite|just|absolutely|simply) ([a-z]+) ?[.!,]"
)
_SUBJECTS = ("", "", "it was ", "it is ", "this movie was ", "the film is ", "the acting was ")
_PLAIN = ("{}", "{}", "very {}", "really {}", "{} indeed", "always {}")
_NEGATED = ("not {}", "not {}", "not {} at all", "not very {}", "never {}", "far from {}")
_FEWEST_USES, _LEAST_LEAN = 6, 0.7


def with_negations(examples: Labelled, classes: list[str], count: int, seed: int) -> Labelled:
    """`count` more texts, each with an adjective that leans to one class; half are negated."""
    uses: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for text, label in zip(examples.texts, label_ids(examples.labels, classes), strict=True):
        for word in set(_ADJECTIVE.findall(text.lower())):
            uses[word][label] += 1
    sides = [
        sorted(
            (word, math.sqrt(own.total()))
            for word, own in uses.items()
            if own.total() >= _FEWEST_USES and own[side] >= _LEAST_LEAN * own.total()
        )
        for side in range(len(classes))
    ]
    if len(sides) != 2 or not all(sides):
        raise InputError("--negations needs thousands of English texts in two opposite classes")
    draw, texts, labels = random.Random(seed), list(examples.texts), list(examples.labels)
    for number in range(count):
        is_negated, side = divmod(number % 4, 2)
        [word] = draw.choices(*zip(*sides[side], strict=True))
        text = draw.choice(_SUBJECTS) + draw.choice(_NEGATED if is_negated else _PLAIN).format(word)
        text = text.replace("s not ", "sn't ") if draw.random() < 0.5 else text
        texts.append(text + draw.choice(("", ".")))
        labels.append(classes[side ^ is_negated])
    return Labelled(texts, labels, f"{examples.origin}, and {count:,} made by rule")
