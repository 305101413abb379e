"""Several of kernfold's pictures on one page, and a still of the explorer."""

from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits

from kernfold import GPLVM, GFKClassifier, datasets, plot
from kernfold.latent import phase_transition

X, y = (part[:400] for part in load_digits(n_class=6, return_X_y=True))
model = GPLVM().fit(X)
source, labels = datasets.fetch_office_caltech("caltech", return_X_y=True)
target = datasets.fetch_office_caltech("webcam").data
flow = GFKClassifier().fit(source, labels, X_target=target)
walk = datasets.fetch_cmu_walks("35_01").motions[0]

figure, axes = plt.subplots(2, 3, figsize=(13, 7.5), layout="constrained")
plot.embedding(model, X[:, 36] / 16, confidence=False, ax=axes[0, 0]).set_title(
    "Digits, by their middle pixel"
)
plot.decoded_grid(model, (8, 8), ax=axes[0, 1]).set_title("Decoded digits")
plot.phase_transition(phase_transition(X[:60]), ax=axes[0, 2]).set_title("Phase transition")
plot.principal_angles(flow, ax=axes[1, 0]).set_title("Caltech to Webcam")
plot.disagreement(flow, source, target, ax=axes[1, 1]).set_title("Caltech to Webcam")
plot.skeleton(walk, slice(0, 240, 40), ax=axes[1, 2]).set_title("A walk")
Path("build").mkdir(exist_ok=True)
figure.savefig("build/gallery.png", dpi=80)

plot.explorer(model, y, shape=(8, 8))[0].figure.savefig("build/explorer.png", dpi=80)
