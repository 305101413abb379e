"""Shifts drawn at random: pairs of domains that no other shift uses, with and without thinning."""

from itertools import permutations

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from tables import halves, split_table, thinned, trap
from texts import bags

_FIRST = "wine wdbc led7digit twonorm contraceptive bupa vehicle satimage iris"
_SECOND = "optdigits movement_libras phoneme wisconsin australian marketing hayes-roth saheart"
_THIRD = "letter ring mammographic bands segment penbased texture spambase"


def random_shares(n_classes, rng):
    """Of two classes, one thinned. Of more, at least one missing and at least two whole."""
    if n_classes == 2:
        return rng.permutation([1, rng.uniform(0.15, 0.5)])
    return rng.permutation([0, 1, 1, *rng.choice([0, 0.2, 0.5, 1, 1], n_classes - 3)])


def with_thinned(part, kind, name, source, target, rng):
    yield part, kind, name, source, target
    shares = random_shares(source[1].max() + 1, rng)
    yield part, "shares", f"{kind}-{name}", source, thinned(target, shares, rng)


def only_thinned(part, name, X, y, rng):
    source, target = halves(X, y, rng)
    return part, "overlap", name, source, thinned(target, random_shares(y.max() + 1, rng), rng)


def unused_pairs(collections, used):
    """`collections` lists each kind, its domains by name and how many pairs are for tuning."""
    rng, later = np.random.default_rng(0), np.random.default_rng(1)
    for kind, domains, n_tune in collections:
        pairs = [p for p in permutations(domains, 2) if f"{kind}/{'-'.join(p)}" not in used]
        for i, names in enumerate(rng.permutation(pairs)):
            part = "tune" if i < n_tune else "fresh"
            pair = [domains[name] for name in names]
            if kind == "words":
                pair = bags(*pair, CountVectorizer(max_features=400))
            name, draws = "-".join(names), rng if part == "tune" else later
            yield from with_thinned(part, kind, name, *pair, draws)
            if i % 12 < 4:
                yield only_thinned(part, f"{kind}-{name}", *pair[0], draws)


def overlapping(n_classes, n_features, distance, rng):
    """Gaussian classes about `distance` deviations apart, in correlated columns."""
    centres = rng.normal(size=(n_classes, n_features)) * distance / np.sqrt(2 * n_features)
    mixing = np.eye(n_features) + rng.normal(size=(n_features,) * 2) / (2 * np.sqrt(n_features))
    y = rng.integers(n_classes, size=1200)
    return (centres[y] + rng.normal(size=(len(y), n_features))) @ mixing, y


def drawn_tables():
    for seed, part, names in [(10, "tune", _FIRST), (11, "tune", _SECOND), (12, "fresh", _THIRD)]:
        rng = np.random.default_rng(seed)
        for name in names.split():
            source, target = split_table(name)
            yield from with_thinned(part, "tables", name, source, target, rng)
            whole = (np.concatenate(pair) for pair in zip(source, target, strict=True))
            yield only_thinned(part, name, *whole, rng)
        for shape in [(2, 10), (3, 4), (3, 30), (5, 10), (5, 100)]:
            for distance in (2, 3, 4):
                name = "-".join(map(str, (*shape, distance, seed)))
                yield only_thinned(part, name, *overlapping(*shape, distance, rng), rng)
        for kind in ("topics", "target-clusters", "target-topics"):
            for n_classes in (2, 3, 4, 6):
                yield part, "traps", f"{kind}{n_classes}-{seed}", *trap(kind, rng, n_classes)
