"""Ten real images of each of four digits, and ten more that are generated from them."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

from kernfold import GPLVMAugmenter

X, y = load_digits(return_X_y=True)
digits = [2, 4, 7, 8]
rows = np.concatenate([np.flatnonzero(y == digit)[:10] for digit in digits])
X_more, _ = GPLVMAugmenter(dict.fromkeys(digits, 20), random_state=0).fit_resample(X[rows], y[rows])

figure, axes = plt.subplots(1, 2, figsize=(10, 2.4), layout="constrained")
for ax, images, title in zip(axes, np.split(X_more, 2), ["real", "generated"], strict=True):
    framed = np.pad(images.reshape(4, 10, 8, 8), [(0, 0), (0, 0), (1, 1), (1, 1)])
    ax.imshow(framed.swapaxes(1, 2).reshape(40, 100), cmap="Greys")
    ax.set(title=title, xticks=[], yticks=[])
Path("build").mkdir(exist_ok=True)
figure.savefig("build/augmentation.png", dpi=90)
