"""Three spiral arms, clustered by a warped mixture: its density, its latents and its samples."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from kernfold.latent._warped import WarpedMixture

rng = np.random.default_rng(0)
radius = np.sqrt(rng.uniform(0.1, 1, 180))
angle = 2 * np.pi * (0.5 * radius + np.arange(180) % 3 / 3)
X = np.c_[radius * np.cos(angle), radius * np.sin(angle)] + rng.normal(0, 0.02, (180, 2))
model = WarpedMixture(random_state=0).fit(X)

figure, axes = plt.subplots(1, 3, figsize=(12, 3.9), layout="constrained")
grid = np.mgrid[-1.2:1.2:200j, -1.2:1.2:200j]
density = np.exp(model.score_samples(grid.reshape(2, -1).T)).reshape(200, 200)
axes[0].pcolormesh(*grid, np.sqrt(density), cmap="Greys", shading="gouraud")
samples = model.sample(500)
for ax, points, labels, title, axis in zip(
    axes,
    [X, model.embedding_, samples],
    [model.labels_, model.labels_, model.predict(samples)],
    ["Rows over the density", "Latents", "Samples"],
    ["column", "dimension", "column"],
    strict=True,
):
    for label in range(model.n_clusters_):
        ax.scatter(*points[labels == label].T, s=9, marker="o^s"[label % 3], label=str(label))
    ax.set(title=title, xlabel=f"{axis} 1", ylabel=f"{axis} 2")
axes[1].legend(title="cluster")
Path("build").mkdir(exist_ok=True)
figure.savefig("build/clustering.png", dpi=90)
