"""Pick the most promising of several labelled sources, with no label from the target."""

import numpy as np
from scipy import ndimage
from sklearn.datasets import load_digits

from kernfold import DomainScaler, GFKClassifier
from kernfold.adaptation import rank_of_domain

images, labels = load_digits().images, load_digits().target
parts = np.array_split(np.random.default_rng(0).permutation(len(labels)), 4)
cameras = {
    "faded": lambda x: np.sqrt(x),
    "blurred": lambda x: ndimage.gaussian_filter(x, (0, 0.8, 0.8)),
    "tilted": lambda x: ndimage.rotate(x, 30, (1, 2), reshape=False, order=1),
}
Xt, yt = images[parts[0]].reshape(-1, 64), labels[parts[0]]

ranks = {}
for (name, camera), rows in zip(cameras.items(), parts[1:], strict=True):
    Xs, ys = camera(images[rows]).reshape(-1, 64), labels[rows]
    scaler = DomainScaler()
    ranks[name] = rank_of_domain(scaler.fit_transform(Xs, X_target=Xt), scaler.transform(Xt))
    accuracy = GFKClassifier().fit(Xs, ys, X_target=Xt).score(Xt, yt)  # Only to check the choice.
    print(f"{name:8} rank of domain {ranks[name]:.4f}, accuracy {accuracy:.1%}")
print(f"The best source is {min(ranks, key=ranks.get)!r}.")
