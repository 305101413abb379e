"""Gaussian process regression with its 95% band, and the error to expect on new data."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from kernfold import GPRegressor, plot
from kernfold.gp import generalization_gap


def depth(metres):
    return 40 + 12 * np.sin(metres / 150) + metres / 100


rng = np.random.default_rng(0)
X = np.r_[rng.uniform(0, 900, 35), rng.uniform(1400, 2000, 25)][:, np.newaxis]
y = rng.normal(depth(X[:, 0]), 1.5)
model = GPRegressor().fit(X, y)
gap = generalization_gap(model)
print(f"error on the training rows {gap.training_error**0.5:.2f} m")
print(f"expected error on new rows {gap.leave_one_out_error**0.5:.2f} m")

figure, ax = plt.subplots(figsize=(7, 3.8), layout="constrained")
plot.regression(model, ax=ax).set(xlabel="distance (m)", ylabel="depth (m)")
Path("build").mkdir(exist_ok=True)
figure.savefig("build/regression.png", dpi=110)
