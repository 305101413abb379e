"""The oil flow data in two dimensions, by PCA and by a GPLVM over its map of uncertainty.

Usage: python examples/oil_flow.py FOLDER, where FOLDER holds DataTrn.txt and DataTrnLbls.txt.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.decomposition import PCA

from kernfold import GPLVM

if len(sys.argv) != 2:
    sys.exit(__doc__)
X, labels = (np.loadtxt(Path(sys.argv[1], name)) for name in ("DataTrn.txt", "DataTrnLbls.txt"))
model = GPLVM().fit(X)

figure, axes = plt.subplots(1, 2, figsize=(10, 4.4), layout="constrained")
reach = 1.1 * np.abs(model.embedding_).max()
grid = np.mgrid[-reach:reach:120j, -reach:reach:120j]
std = model.inverse_transform(grid.reshape(2, -1).T, return_std=True)[1][:, 0]
shading = axes[1].pcolormesh(*grid, std.reshape(120, 120), cmap="Greys", shading="gouraud")
figure.colorbar(shading, label="predicted standard deviation")
for ax, Z, title in zip(
    axes, [PCA(2).fit_transform(X), model.embedding_], ["PCA", "GPLVM"], strict=True
):
    for members, flow, marker in zip(
        labels.T, ["homogeneous", "annular", "stratified"], "o^s", strict=True
    ):
        ax.scatter(*Z[members > 0].T, s=8, marker=marker, label=flow)
    ax.set(title=title, xlabel="dimension 1", ylabel="dimension 2")
axes[0].legend(title="flow")
Path("build").mkdir(exist_ok=True)
figure.savefig("build/oil_flow.png", dpi=110)
