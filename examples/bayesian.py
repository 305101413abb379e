"""A Bayesian GPLVM of the oil flow data chooses its own dimensions."""

from pathlib import Path

import matplotlib.pyplot as plt

from kernfold import BayesianGPLVM, datasets, plot

oil = datasets.fetch_oil_flow()
model = BayesianGPLVM(random_state=0).fit(oil.data)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.4), layout="constrained")
plot.relevance(model, ax=left)
plot.embedding(model, oil.target_names[oil.target], ax=right)
Path("build").mkdir(exist_ok=True)
figure.savefig("build/bayesian.png", dpi=90)
