import numpy as np
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose
from PIL import Image
from scipy import sparse

from kernfold import GeodesicFlowKernel, LandmarkClassifier, plot
from kernfold.adaptation import subspace_disagreement
from kernfold.datasets import fetch_cmu_walks
from reference.catalogue import LABELS, NEW, X, fitted


@pytest.mark.parametrize("name", ["GFKClassifier", "LandmarkClassifier", "AlignmentClassifier"])
def test_the_domains_come_together(name):
    before, after = plot.domains(fitted(name), X, NEW)
    gaps = []
    for panel in (before, after):
        source, target = (points.get_offsets() for points in panel.collections[:2])
        gaps.append(np.std(source - target) / np.std(source))
    assert gaps[1] < 1e-6 < 0.05 < gaps[0]


def test_landmarks_are_ringed_and_sparse_rows_are_drawn():
    model = LandmarkClassifier(2).fit(X, LABELS, X_target=NEW[:20] ** 3)
    source, _, rings = plot.domains(model, X, NEW[:20] ** 3)[0].collections
    assert_allclose(rings.get_offsets(), source.get_offsets()[model.landmarks_])
    A, B = sparse.csr_matrix(X), sparse.csr_matrix(NEW)
    flow = GeodesicFlowKernel(1).fit(A, LABELS, X_target=B)
    for thin, dense in zip(
        plot.domains(flow, A, B), plot.domains(flow, A.toarray(), B.toarray()), strict=True
    ):
        assert_allclose(
            thin.collections[1].get_offsets(), dense.collections[1].get_offsets(), atol=1e-7
        )


def test_angles_and_disagreement_are_the_models():
    target = NEW**3
    model = GeodesicFlowKernel(2).fit(X, X_target=target)
    assert_allclose(
        [bar.get_height() for bar in plot.principal_angles(model).patches],
        np.degrees(model.angles_),
    )
    curve, mark = plot.disagreement(model, X, target).lines
    assert_allclose(curve.get_ydata(), subspace_disagreement(X, target))
    assert mark.get_xdata()[0] == 2
    assert (
        plot.disagreement(fitted("GFKClassifier"), X, X * [1, 9, 1, 4]).lines[0].get_ydata().max()
        < 1e-6
    )


def test_a_skeleton_has_a_line_for_each_bone_and_its_animation_moves(fetch, tmp_path):
    walk = fetch(fetch_cmu_walks, "35_01").motions[0][::60]
    bones = plot.skeleton(walk, [0, 3]).collections[1].get_segments()
    assert_allclose(np.array(bones)[:, 1], walk.positions()[3, 1:][:, [2, 1]])

    _, (ax, beside) = plt.subplots(1, 2)
    path = np.arange(2.0 * len(walk)).reshape(-1, 2)
    plot.animation(walk, latents=path, latent_ax=beside, ax=ax).save(
        tmp_path / "walk.gif", "pillow"
    )
    with Image.open(tmp_path / "walk.gif") as film:
        assert film.n_frames == len(walk)
    assert_allclose(beside.lines[0].get_xydata(), path)
    assert ax.get_xlim()[0] < walk.positions()[-1, 0, 2] < ax.get_xlim()[1]
