"""Both of kernfold's jobs on scikit-learn's digits: adapt a classifier, and embed the data."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

import kernfold
from kernfold import plot

kernfold.show_config()
X, y = load_digits(return_X_y=True)
X_source, y_source, y_target = X[::2], y[::2], y[1::2]

# The target comes from a worse scanner: shifted, blurred, faded and noisy.
images = ndimage.shift(X[1::2].reshape(-1, 8, 8), (0, 0.3, 0.6), order=1)
images = 0.6 * ndimage.gaussian_filter(images, (0, 0.6, 0.6)) + 3
X_target = np.random.default_rng(0).normal(images, 0.3).reshape(-1, 64)

print("\nAccuracy on shifted digits, with no target labels")
plain = LogisticRegression(max_iter=1000)
for name, model in {
    "logistic regression, no adaptation": plain.fit(X_source, y_source),
    "GFKClassifier": kernfold.GFKClassifier().fit(X_source, y_source, X_target=X_target),
}.items():
    print(f"  {name:36}{model.score(X_target, y_target):6.1%}")

print(f"\nDigits whose nearest neighbour in two dimensions is another digit, of {len(X_source)}")
figure, axes = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
models = {"PCA": kernfold.GPLVM(kernel="linear"), "GPLVM": kernfold.GPLVM()}
for ax, (name, model) in zip(axes, models.items(), strict=True):
    Z = model.fit_transform(X_source)
    nearest = NearestNeighbors(n_neighbors=1).fit(Z).kneighbors()[1][:, 0]
    errors = np.sum(y_source[nearest] != y_source)
    print(f"  {name:36}{errors:6}")
    plot.embedding(model, y_source, confidence=name == "GPLVM", ax=ax)
    ax.set_title(f"{name}: {errors} neighbour errors")
Path("build").mkdir(exist_ok=True)
figure.savefig("build/demo.png", dpi=110)
print("\nSaved build/demo.png")
