"""Train on upright digits, classify tilted ones, and see which rows were the landmarks."""

from pathlib import Path

import matplotlib.pyplot as plt
from scipy import ndimage
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from kernfold import AlignmentClassifier, GFKClassifier, LandmarkClassifier

images, labels = load_digits().images, load_digits().target
tilted = ndimage.rotate(images[1::2], 25, (1, 2), reshape=False, order=1)
Xs, ys, Xt, yt = images[::2].reshape(-1, 64), labels[::2], tilted.reshape(-1, 64), labels[1::2]

plain = LogisticRegression(C=0.01).fit(scale(Xs), ys)
print(f"{'No adaptation':20} {plain.score(scale(Xt), yt):.1%}")
landmarks = LandmarkClassifier()
for model in (GFKClassifier(), landmarks, AlignmentClassifier()):
    print(f"{type(model).__name__:20} {model.fit(Xs, ys, X_target=Xt).score(Xt, yt):.1%}")

weights = landmarks.selection_.weights[landmarks.usable_].mean(axis=0)
rows = {
    "Target": [Xt[yt == digit].mean(axis=0) for digit in range(10)],
    "Heaviest\nlandmark": [Xs[(weights * (ys == digit)).argmax()] for digit in range(10)],
    "Source": [Xs[ys == digit].mean(axis=0) for digit in range(10)],
}
figure, axes = plt.subplots(3, 10, figsize=(9, 3), layout="constrained")
for line, (name, pictures) in zip(axes, rows.items(), strict=True):
    line[0].set_ylabel(name)
    for ax, picture in zip(line, pictures, strict=True):
        ax.imshow(picture.reshape(8, 8), cmap="gray_r")
        ax.set(xticks=[], yticks=[])
path = Path(__file__).parents[1] / "build" / "adapt_digits.png"
path.parent.mkdir(exist_ok=True)
figure.savefig(path)
print(f"Saved {path}")
