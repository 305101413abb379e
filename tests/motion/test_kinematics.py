from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from kernfold.motion import read_skeleton
from reference import kinematics
from reference.gp import central_difference

TRIALS = ["07_01", "07_02", "10_04", "16_15", "35_01", "35_02", "35_07"]


def test_axes_turn_about_fixed_axes_in_the_order_named(crane):
    for bone, order, angles in [(0, "zxy", [30, 10, 20]), (2, "zyx", [60, 50, 40])]:
        expected = Rotation.from_euler(order, angles, degrees=True).as_matrix()
        assert_allclose(crane.skeleton.axes[bone], expected, atol=1e-15)


@pytest.mark.parametrize("order, end", [("rx rz", [0, 0, 2]), ("rz rx", [-2, 0, 0])])
def test_first_channel_turns_first(saved, order, end):
    bone = f"begin\nname a\ndirection 0 1 0\nlength 2\naxis 0 0 0 xyz\ndof {order}\nend"
    text = f":root\norder\n:bonedata\n{bone}\n:hierarchy\nbegin\nroot a\nend"
    assert_allclose(read_skeleton(saved(text)).positions([90, 90])[1], end, atol=1e-15)


def test_positions_match_the_reference(crane, walk):
    for motion in (crane, walk("07_01")[::50]):
        expected = [kinematics.positions(motion.skeleton, pose) for pose in motion.values]
        assert_allclose(motion.positions(), expected, atol=1e-12)


def test_the_vectorised_reference_agrees(walk):
    motion = walk("07_01")[::50]
    skeleton, pose = motion.skeleton, motion.values[1]
    assert_allclose(kinematics.place(skeleton, motion.values)[0], motion.positions(), atol=1e-12)
    expected = kinematics.jacobian(skeleton, pose, range(len(skeleton.names)))
    assert_allclose(skeleton.jacobian(pose), expected, atol=1e-12)


def test_length_unit_scales_every_position(crane, saved, asf):
    plain = read_skeleton(saved(asf), length_unit=1)
    assert_allclose(2 * plain.positions(crane), crane.positions())


def test_jacobian_matches_central_differences(crane, walk):
    for motion in (crane, walk("35_01")):
        skeleton, pose = motion.skeleton, motion.values[1]
        expected = [central_difference(skeleton.positions, pose, e) for e in np.eye(len(pose))]
        assert_allclose(skeleton.jacobian(pose), np.moveaxis(expected, 0, -1), atol=1e-8)


@pytest.mark.parametrize("trial", TRIALS)
def test_bone_lengths_stay_constant(walk, trial):
    motion = walk(trial)
    skeleton, ends = motion.skeleton, motion.positions()
    lengths = np.linalg.norm(ends[:, 1:] - ends[:, skeleton.parents[1:]], axis=2)
    assert_allclose(lengths / skeleton.lengths[1:], skeleton.length_unit, rtol=1e-12)


@pytest.mark.parametrize("trial", TRIALS)
def test_planted_foot_stays_still(walk, trial):
    def slip(skeleton):
        """The slower foot's usual speed, as a share of the root's."""
        speeds = np.linalg.norm(np.diff(skeleton.positions(motion), axis=0), axis=2)
        feet = skeleton.index(["lfoot", "rfoot"])
        return np.median(speeds[:, feet].min(axis=1)) / np.median(speeds[:, 0])

    motion = walk(trial)[::4]
    misread = replace(motion.skeleton, axes=motion.skeleton.axes.transpose(0, 2, 1))
    assert slip(motion.skeleton) < 0.1 < slip(misread)


def test_bad_poses_and_names_are_refused(crane):
    with pytest.raises(ValueError, match="14 channels"):
        crane.skeleton.positions(np.zeros((2, 5)))
    with pytest.raises(ValueError, match="No bone is named 'tail'"):
        crane.skeleton.jacobian(crane.values[0], "tail")
