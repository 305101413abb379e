"""What added rows do for four classifiers on real rows held out, beside SMOTE and jitter."""

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from supervised import draw, oil_flow

from kernfold import GPLVMAugmenter

CLASSIFIERS = {
    "SVM": SVC(),
    "logistic": LogisticRegression(max_iter=1000),
    "5 neighbours": KNeighborsClassifier(),
    "forest": RandomForestClassifier(30, random_state=0),
}


def jitter(X, y, goal, seed):
    """Repeats, plus normal noise of 0.3 of each column's spread within the class."""
    X_more, y_more = RandomOverSampler(sampling_strategy=goal, random_state=seed).fit_resample(X, y)
    spreads = np.array([X[y == c].std(axis=0) for c in range(y.max() + 1)])[y_more[len(y) :]]
    X_more[len(y) :] += 0.3 * spreads * np.random.default_rng(seed).normal(size=spreads.shape)
    return X_more, y_more


def errors(X, y, sizes, seed, scale):
    """Balanced error in percent, for each way to augment and each classifier."""
    train = draw(y, sizes, seed)
    test = np.random.default_rng(seed).permutation(np.flatnonzero(~train))[:600]
    X = StandardScaler().fit(X[train]).transform(X) if scale else X / X[train].max()
    given, counts = (X[train], y[train]), np.bincount(y[train])
    goal = dict.fromkeys(range(len(counts)), counts.max() * (1 if np.ptp(counts) else 5))
    sets = [
        given,
        SMOTE(sampling_strategy=goal, random_state=seed).fit_resample(*given),
        jitter(*given, goal, seed),
        GPLVMAugmenter(goal, random_state=seed).fit_resample(*given),
    ]
    predictions = [[c.fit(*data).predict(X[test]) for c in CLASSIFIERS.values()] for data in sets]
    return [[100 - 100 * balanced_accuracy_score(y[test], p) for p in row] for row in predictions]


if __name__ == "__main__":
    print("case | none | SMOTE | jitter | GPLVMAugmenter")
    tables = []
    for name, (X, y), uneven in [
        ("oil flow", oil_flow("test"), (60, 10, 10)),
        ("wine", load_wine(return_X_y=True), (40, 8, 8)),
        ("breast cancer", load_breast_cancer(return_X_y=True), (10, 100)),
        ("digits", load_digits(return_X_y=True), (40, 8)),
    ]:
        for sizes in (uneven, 10):
            draws = [errors(X, y, sizes, seed, name != "digits") for seed in range(10, 15)]
            tables.append(np.mean(draws, axis=0))
            print(f"{name}, {sizes}", *tables[-1].mean(axis=1).round(1), sep=" | ", flush=True)
    for name, column in zip(CLASSIFIERS, np.mean(tables, axis=0).T, strict=True):
        print(name, *column.round(1), sep=" | ")
    print("mean", *np.mean(tables, axis=(0, 2)).round(2), sep=" | ")
