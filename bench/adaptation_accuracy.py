"""Accuracy of the adaptive classifiers beside skada's, with defaults and on the same splits.

Usage: python bench/adaptation_accuracy.py [office | tune | held | fresh | held/words ...]

The shifts other than Office-Caltech10 must first be built by bench/shifts/build.py.
"""

import sys
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import office
import skada
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from kernfold import AlignmentClassifier, GFKClassifier, LandmarkClassifier

SHIFTS = Path(__file__).parents[1] / "build" / "shifts"


def shifts(part):
    if part == "office":
        for pair in office.PAIRS:
            yield part, pair, *office.domain(pair[0]), *office.domain(pair[1])
    for path in sorted((SHIFTS / part).rglob("*.npz")):
        data = np.load(path)
        kind = str(path.parent.relative_to(SHIFTS))
        yield kind, path.stem, *(data[key] for key in ("Xs", "ys", "Xt", "yt"))


def predictions(Xs, ys, Xt):
    """The peers get each domain standardised, and the logistic regression of the baseline."""
    with warnings.catch_warnings(action="ignore"):
        S, T, plain = scale(Xs.astype(float)), scale(Xt.astype(float)), LogisticRegression(C=0.01)
        results = {"plain": plain.fit(S, ys).predict(T)}
        domain = np.repeat([1, -2], [len(S), len(T)])
        for name, adapter in {
            "CORAL": skada.CORALAdapter(),
            "SA": skada.SubspaceAlignmentAdapter(min(30, *T.shape)),
            "OT": skada.OTMappingAdapter(),
        }.items():
            peer = skada.make_da_pipeline(adapter, plain)
            peer.fit(np.vstack([S, T]), np.r_[ys, np.full(len(T), -1)], sample_domain=domain)
            results[name] = peer.predict(T, sample_domain=domain[len(S) :])
    for kind in (GFKClassifier, LandmarkClassifier, AlignmentClassifier):
        name = kind.__name__.removesuffix("Classifier")
        results[name] = kind().fit(Xs, ys, X_target=Xt).predict(Xt)
    return results


def show(title, names, values, style=".1f"):
    print(
        title,
        *(f"{n} {v:{style}}" for n, v in zip(names, values, strict=True)),
        sep=" | ",
        flush=True,
    )


def report(part):
    tables = defaultdict(list)
    for kind, name, Xs, ys, Xt, yt in shifts(part):
        results = predictions(Xs, ys, Xt)
        tables[kind].append([100 * np.mean(predicted == yt) for predicted in results.values()])
        show(f"{kind} {name}", results, tables[kind][-1])
    if not tables:
        print(f"{part}: skipped, as bench/shifts/build.py has not been run")
    for kind, rows in tables.items():
        table = np.array(rows)
        show(f"{kind}, mean of {len(table)}", results, table.mean(axis=0))
        show(f"{kind}, worst gain", results, (table - table[:, :1]).min(axis=0), "+.1f")
        show(f"{kind}, losses of over 1", results, (table < table[:, :1] - 1).sum(axis=0), "d")
        if kind == "office":
            show("office, mean of the landmark paper's 9", results, table[:9].mean(axis=0))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["office", "held", "fresh"]:
        report(part)
