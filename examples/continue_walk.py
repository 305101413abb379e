"""Continue a captured walk, and animate it beside its latent path."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from kernfold import GPDM, plot
from kernfold.datasets import fetch_cmu_walks
from kernfold.motion import Motion, MotionFeatures, write_motion

SHOWN, STEPS = 40, 120  # The captured frames that the animation begins with, and the new ones.

walk = fetch_cmu_walks("35_01").motions[0][::4]  # 30 frames a second.
features = MotionFeatures()
model = GPDM().fit(features.fit_transform(walk))
future = features.inverse_transform(model.forecast(STEPS), after=walk)
Path("build").mkdir(exist_ok=True)
write_motion("build/continued_walk.amc", future)

whole = Motion(walk.skeleton, np.r_[walk.values[-SHOWN:], future.values])
path = np.r_[model.embedding_[-SHOWN:], model.forecast_latent(STEPS)]

figure, (side, latent) = plt.subplots(1, 2, figsize=(8, 3.8), layout="constrained")
side.set_title(f"{SHOWN} captured frames, then {STEPS} forecast")
latent.plot(*model.embedding_[:, :2].T, ".-", linewidth=1, label="captured")
latent.plot(*path[SHOWN - 1 :, :2].T, "--", color="0.3", linewidth=1, label="forecast")
latent.set(xlabel="latent 1", ylabel="latent 2", aspect="equal")
latent.legend(loc="center")
film = plot.animation(whole[::2], fps=15, latents=path[::2], latent_ax=latent, ax=side)
figure.draw_without_rendering()
figure.set_layout_engine("none")  # Or the axes would shift as their labels scroll.
film.save("build/continued_walk.gif", writer="pillow", dpi=80)
figure.savefig("build/continued_walk.png", dpi=100)
