"""Three spiral arms, clustered by a warped mixture: its density and its latents."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from kernfold import WarpedMixture, plot

rng = np.random.default_rng(0)
radius = np.sqrt(rng.uniform(0.1, 1, 180))
angle = 2 * np.pi * (0.5 * radius + np.arange(180) % 3 / 3)
X = np.c_[radius * np.cos(angle), radius * np.sin(angle)] + rng.normal(0, 0.02, (180, 2))
model = WarpedMixture(random_state=0).fit(X)

figure, (left, right) = plt.subplots(1, 2, figsize=(10.5, 4.6), layout="constrained")
plot.clusters(model, X, ax=left).set_title("Rows over the density")
plot.embedding(model, model.labels_, confidence=False, ax=right).set_title("Latents, by cluster")
Path("build").mkdir(exist_ok=True)
figure.savefig("build/clustering.png", dpi=90)
