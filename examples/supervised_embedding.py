"""Digits that no model has seen, placed in two dimensions by three that learned from labels."""

from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from kernfold import DiscriminativeGPLVM, SupervisedLinearGPLVM

X, y = load_digits(n_class=6, return_X_y=True)
X, X_new, y, y_new = train_test_split(X, y, train_size=120, stratify=y, random_state=0)
models = LinearDiscriminantAnalysis(n_components=2), SupervisedLinearGPLVM(), DiscriminativeGPLVM()

plt.style.use("tableau-colorblind10")
figure, axes = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
for ax, model in zip(axes, models, strict=True):
    nearest = KNeighborsClassifier(1).fit(model.fit_transform(X, y), y)
    Z = model.transform(X_new)
    for digit, marker in enumerate("o^sDvP"):
        ax.scatter(*Z[y_new == digit].T, s=8, marker=marker, label=digit)
    title = f"{type(model).__name__}\n{nearest.score(Z, y_new):.1%} right by the nearest latent"
    ax.set(title=title, xlabel="dimension 1", ylabel="dimension 2")
figure.legend(*ax.get_legend_handles_labels(), title="digit", loc="outside right", markerscale=2)
Path("build").mkdir(exist_ok=True)
figure.savefig("build/supervised_embedding.png", dpi=90)
