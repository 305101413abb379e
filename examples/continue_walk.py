"""Continue a captured walk, and animate it beside its latent path."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.collections import LineCollection

from kernfold.datasets import fetch_cmu_walks
from kernfold.latent import GPDM
from kernfold.motion import MotionFeatures, write_motion

CAPTURED, CONTINUED, STEPS = "#0072B2", "#D55E00", 120

walk = fetch_cmu_walks("35_01").motions[0][::4]  # 30 frames a second.
features = MotionFeatures()
model = GPDM().fit(features.fit_transform(walk))
future = features.inverse_transform(model.forecast(STEPS), after=walk)
Path("build").mkdir(exist_ok=True)
write_motion("build/continued_walk.amc", future)

to_metres = 0.0254 / 0.45 / walk.skeleton.length_unit  # The database stores inches times 0.45.
joints = to_metres * np.r_[walk.positions(), future.positions()][..., [2, 1]]  # From the side.
bones = np.stack([joints[:, 1:], joints[:, walk.skeleton.parents[1:]]], axis=2)
path = np.r_[model.embedding_, model.forecast_latent(STEPS)]

figure = plt.figure(figsize=(8, 3.8))
figure.subplots_adjust(left=0.09, right=0.95, bottom=0.14, top=0.92, wspace=0.1)
side, latent = figure.add_subplot(121), figure.add_subplot(122, projection="3d")
side.set(aspect="equal", ylim=(-0.1, 1.9), xlabel="distance (m)", ylabel="height (m)")
side.axhline(0, color="0.6", linewidth=1)
body = side.add_collection(LineCollection(bones[0], linewidths=2.5, capstyle="round"))
latent.plot(*model.embedding_.T, ".-", color=CAPTURED, linewidth=1, label="captured")
(trail,) = latent.plot([], [], [], color=CONTINUED, linewidth=1, label="forecast")
(now,) = latent.plot([], [], [], "o", color="black")
latent.set(xlabel="latent 1", ylabel="latent 2", zlabel="latent 3")
latent.locator_params(nbins=4)
latent.set_box_aspect(None, zoom=0.9)
latent.legend(loc="upper left")


def draw(frame):
    captured = frame < len(walk)
    body.set(segments=bones[frame], color=CAPTURED if captured else CONTINUED)
    side.set_xlim(joints[frame, 0, 0] - 1.1, joints[frame, 0, 0] + 1.1)
    side.set_title(f"{'captured' if captured else 'forecast'}, {frame / 30:.1f} s")
    trail.set_data_3d(*path[len(walk) - 1 : frame + 1].T)
    now.set_data_3d(*path[frame : frame + 1].T)


animation = FuncAnimation(figure, draw, range(len(walk) - 40, len(path), 2))
animation.save("build/continued_walk.gif", writer="pillow", fps=15, dpi=80)
figure.savefig("build/continued_walk.png", dpi=100)
