"""Draw new digits from a GPLVM, and fill in the hidden pixels of digits that it has not seen."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

from kernfold import GPLVM

X = np.random.default_rng(0).permutation(load_digits().data)
model, unseen = GPLVM(random_state=0).fit(X[:1000]), X[1000:1012]
gapped = np.where(np.random.default_rng(1).random(unseen.shape) < 0.4, np.nan, unseen)
filled, std = model.impute(gapped, return_std=True)

rows = {"samples": model.sample(12), "unseen": unseen, "40% hidden": gapped, "filled": filled}
rows["2 x std"] = 2 * std
figure, axes = plt.subplots(len(rows), 12, figsize=(9, 3.8), layout="constrained")
colours = plt.get_cmap("Greys").with_extremes(bad="tab:orange")
for row, (name, images) in zip(axes, rows.items(), strict=True):
    row[0].set_ylabel(name, rotation=0, ha="right", va="center")
    for ax, image in zip(row, images, strict=True):
        ax.imshow(image.reshape(8, 8), cmap=colours, vmin=0, vmax=16)
        ax.set(xticks=[], yticks=[])
Path("build").mkdir(exist_ok=True)
figure.savefig("build/digits.png", dpi=110)
