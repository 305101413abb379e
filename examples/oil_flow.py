"""The oil flow data in two dimensions, by PCA and by a GPLVM over its map of uncertainty."""

from pathlib import Path

import matplotlib.pyplot as plt

from kernfold import GPLVM, datasets, plot

oil = datasets.fetch_oil_flow()
flows = oil.target_names[oil.target]
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.4), layout="constrained")
plot.embedding(GPLVM(kernel="linear").fit(oil.data), flows, confidence=False, ax=left).set_title(
    "PCA"
)
plot.embedding(GPLVM().fit(oil.data), flows, ax=right).set_title("GPLVM")
Path("build").mkdir(exist_ok=True)
figure.savefig("build/oil_flow.png", dpi=100)
