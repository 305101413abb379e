"""How well a GPLVM places new rows with each back constraint, and with none."""

import numpy as np
from gplvm import errors, oil_flow
from harness import DATA
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.preprocessing import scale

from kernfold import GPLVM
from kernfold.datasets import fetch_office_caltech, fetch_warped_mixture


def split(data, n, seed, prepare=scale):
    X, y = prepare(data[0]), data[1]
    order = np.random.default_rng(seed).permutation(len(X))
    return [(X[rows], y[rows]) for rows in (order[:n], order[n : n + 1000])]


def tasks():
    (oil, flows), digits = oil_flow("train"), load_digits(return_X_y=True)
    for n in (400, 100):
        yield "oil flow", [(oil[:n], flows[:n]), oil_flow("test")]
    yield "digits", split(digits, 400, 0, np.asarray)
    yield "wine", split(load_wine(return_X_y=True), 90, 0)
    # These had no part in the design.
    yield "breast cancer", split(load_breast_cancer(return_X_y=True), 250, 1)
    for name, n in (("vowel", 400), ("glass", 120)):
        yield name, split(fetch_warped_mixture(name, data_home=DATA, return_X_y=True), n, 1)
    yield "iris", split(load_iris(return_X_y=True), 60, 1, np.asarray)
    yield "amazon", split(fetch_office_caltech(data_home=DATA, return_X_y=True), 400, 1, np.asarray)


if __name__ == "__main__":
    print("neighbour errors of new rows, and in brackets those of the bare map")
    for name, ((X, y), (X_new, y_new)) in tasks():
        cells = []
        for constraint in (None, "kernel", "mlp"):
            model = GPLVM(back_constraint=constraint).fit(X)
            cells.append(
                f"{constraint} {errors(model.embedding_, y, model.transform(X_new), y_new)}"
            )
            if constraint:
                model._encoder.rows = None
                cells[-1] += f" ({errors(model.embedding_, y, model.transform(X_new), y_new)})"
        print(f"{name}, {len(X)} and {len(X_new)} rows:", ", ".join(cells), flush=True)
