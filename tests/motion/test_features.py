import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from kernfold.motion import JointPositions, Motion, MotionFeatures
from reference import features as plain
from reference.gp import central_difference


@pytest.mark.parametrize("up", ["y", None])
def test_features_invert_to_the_motion(walk, up):
    motion = walk("35_02")[::4]
    features = MotionFeatures(up=up)
    X = features.fit_transform(motion)
    assert X.shape == (97, 56)  # The clavicles and fingers never move.
    assert np.ptp(X, axis=0).min() > 1e-3
    assert_allclose(features.inverse_transform(X).values, motion.values, atol=1e-10)


def test_travel_becomes_the_step_to_the_next_frame(walk):
    motions = [walk("35_02")[::4], walk("07_01")[::4]]
    features = clone(MotionFeatures()).fit(motions)
    X = features.transform(motions)
    assert list(features.get_feature_names_out()[:3]) == ["root.tx.step", "root.ty", "root.tz.step"]
    assert_array_equal(features.lengths_, [97, 79])
    steps = np.diff(motions[0].values[:, 2])
    assert_allclose(X[:97, 2], [*steps, steps[-1]])


def test_another_walk_inverts_with_its_own_skeleton_and_dropped_bones(walk):
    features = MotionFeatures(exclude=["ltoes", "RToes"]).fit(walk("35_02")[::4])
    other = walk("16_15")[::4]
    assert not any("toes" in name for name in features.get_feature_names_out())
    assert features.inverse_transform(features.transform(other), like=other) == other


@given(st.integers(0, 2**32 - 1))
def test_features_do_not_depend_on_which_euler_angles_were_saved(walk, seed):
    motion, rng = walk("35_01")[::8], np.random.default_rng(seed)
    features = MotionFeatures().fit(motion)
    values, is_angle = motion.values.copy(), motion.skeleton.is_angle
    swap = rng.random(len(values)) < 0.5
    values[swap, 3:6] = 180 + values[swap, 3:6] * [1, -1, 1]
    values += 360 * is_angle * rng.integers(-2, 3, size=values.shape)
    other = replace(motion, values=values)
    assert_allclose(other.positions(), motion.positions(), atol=1e-9)
    assert_allclose(features.transform(other), features.transform(motion), atol=1e-9)


@given(st.integers(0, 2**32 - 1))
def test_wild_angles_with_gaps_match_the_reference(walk, seed):
    motion, rng = walk("35_01")[:40], np.random.default_rng(seed)
    features = MotionFeatures().fit(motion)
    values = np.cumsum(rng.normal(0, 60, motion.values.shape), axis=0)
    wild = replace(motion, values=np.where(rng.random(values.shape) < 0.1, np.nan, values))
    expected = plain.describe(wild, features.travel_, features.mean_pose_)[:, features.channels_]
    assert_allclose(features.transform(wild), expected, atol=1e-9)
    restored = features.inverse_transform(X := np.nan_to_num(expected))
    assert_allclose(restored.values, plain.restore(features, X).values, atol=1e-9)


def test_a_frame_is_read_by_its_labels_and_may_be_nullable(walk):
    motion = walk("35_01")[::8]
    features = MotionFeatures().set_output(transform="pandas").fit(motion)
    table = features.transform(motion)
    expected = features.inverse_transform(table.to_numpy())
    shuffled = table.iloc[:, ::-1].astype("Float64")
    assert features.inverse_transform(shuffled) == expected
    hand = JointPositions(features, "rhand")
    assert_array_equal(hand(shuffled.iloc[3]), hand(table.to_numpy()[3]))
    shuffled.loc[2, "lfemur.rx"] = pd.NA
    assert np.isnan(features.inverse_transform(shuffled).values).sum() == 1
    with pytest.raises(ValueError, match=r"head\.rx, nod differ"):
        features.inverse_transform(table.rename(columns={"head.rx": "nod"}))

    poses = pd.DataFrame(motion.values, columns=motion.channels).iloc[:, ::-1].astype("Float64")
    assert Motion(motion.skeleton, poses, motion.frames) == motion
    assert_array_equal(motion.skeleton.positions(poses), motion.positions())


@pytest.mark.parametrize("unit, offset", [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_the_unit_of_length_and_the_place_change_no_feature(walk, unit, offset):
    motion = walk("35_01")[::8]
    X, values = MotionFeatures().fit_transform(motion), motion.values.copy()
    values[:, :3] = unit * values[:, :3] + [offset, 0, offset]
    skeleton = replace(motion.skeleton, lengths=unit * motion.skeleton.lengths)
    moved = MotionFeatures().fit_transform(Motion(skeleton, values, motion.frames))
    assert_allclose(moved / np.r_[[unit] * 3, np.ones(53)], X, atol=1e-6)


def test_a_spin_is_unwrapped_across_a_gap(walk):
    motion = walk("35_01")[:100]
    spin = 10.0 * np.arange(100)
    motion.values[:, 5] = (spin + 180) % 360 - 180
    motion.values[15:22] = np.nan
    unwrapped = MotionFeatures().fit_transform(motion)[:, 5]
    assert_allclose(np.delete(unwrapped - unwrapped[0] - spin, np.s_[15:22]), 0, atol=1e-9)


def test_a_mended_gap_meets_the_far_side(walk):
    motion = walk("35_01")[::4]
    features = MotionFeatures().fit(motion)
    X = features.transform(motion)
    X[20:30, 2] += 0.1
    mended = features.inverse_transform(X, like=motion[np.r_[:20, 30:90]].with_gaps())
    assert_allclose(mended.values, motion.values, atol=0.1)
    assert_allclose(mended.values[30:], motion.values[30:], atol=1e-10)


def test_a_continuation_starts_one_step_on(walk):
    motion = walk("35_01")[::4]
    features = MotionFeatures().fit(motion)
    rest = features.inverse_transform(features.transform(motion)[40:], after=motion[:40])
    assert_array_equal(rest.frames, motion.frames[40:])
    assert_allclose(rest.values, motion.values[40:], atol=0.1)  # A step is about 0.75.


def test_wrong_input_is_refused(walk, crane):
    features = MotionFeatures().fit(walk("35_01"))
    with pytest.raises(TypeError, match="Expected a Motion"):
        features.fit(np.zeros((5, 62)))
    with pytest.raises(ValueError, match=r"hook\.ry"):
        features.transform(crane)
    with pytest.raises(ValueError, match="X has 3 features, but there are 56"):
        features.inverse_transform(np.zeros((2, 3)))


@pytest.mark.parametrize("relative_to", [None, "lfoot"])
def test_joint_positions_and_their_jacobian(walk, relative_to):
    motion = walk("35_01")[::4]
    features = MotionFeatures().fit(motion)
    row, ends = features.transform(motion)[5], motion.positions()[5]
    constraint = JointPositions(features, ["rhand", "head"], relative_to=relative_to)
    constraint = pickle.loads(pickle.dumps(constraint))
    origin = ends[motion.skeleton.index("lfoot")] if relative_to else ends[0] * [1, 0, 1]
    expected = ends[motion.skeleton.index(["rhand", "head"])] - origin
    assert_allclose(constraint(row), expected.ravel(), atol=1e-10)
    slopes = [central_difference(constraint, row, e) for e in np.eye(len(row))]
    assert_allclose(constraint.jacobian(row), np.transpose(slopes), atol=1e-8)
