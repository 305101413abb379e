"""The models on captured walks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernfold.latent import GPDM, ScaledGPLVM
from kernfold.motion import JointPositions, MotionFeatures, read_motion, write_motion
from reference import walks
from reference.walks import GAP, HELD_OUT, TRAINING, best_window, rms, with_gap

pytestmark = pytest.mark.filterwarnings("error")


def fit(sequences, **options):
    return GPDM(**options).fit(np.vstack(sequences), lengths=[len(rows) for rows in sequences])


@pytest.fixture(scope="module")
def rows(walk):
    return {trial: walks.fifty_features(walk(trial)[::4]) for trial in TRAINING + HELD_OUT}


@pytest.fixture(scope="module")
def model(rows):
    return fit([rows[trial] for trial in TRAINING])


@pytest.fixture(scope="module")
def poser(walk):
    features = MotionFeatures().fit([walk("35_02")[::2], walk("07_01")[::2]])
    return features, ScaledGPLVM().fit(features.transform(walk("35_02")[::2]))


def test_dropped_frames_are_filled_better_than_by_copying(rows, model):
    training, errors, covered = [rows[trial] for trial in TRAINING], [], []
    for truth in (rows[trial][:50] for trial in HELD_OUT):
        filled, std = model.impute(with_gap(truth), return_std=True)
        copied = best_window(training, with_gap(truth))
        errors.append([rms((guess - truth)[GAP]) for guess in (filled, copied)])
        covered.append(np.abs(filled - truth)[GAP] < 1.645 * std[GAP])
    ours, copy = np.mean(errors, axis=0)
    assert copy == pytest.approx(2.87, abs=0.01)
    assert ours < 0.8 * copy
    assert 0.85 < np.mean(covered) < 0.98


@pytest.mark.parametrize("stranger", TRAINING)
def test_an_unseen_walker_is_filled_better_than_by_copying(rows, stranger):
    training, truth = [rows[trial] for trial in TRAINING if trial != stranger], rows[stranger][:50]
    filled, copied = fit(training).impute(with_gap(truth)), best_window(training, with_gap(truth))
    assert rms((filled - truth)[GAP]) < 0.8 * rms((copied - truth)[GAP])


def test_lost_channels_are_filled_from_the_others(rows, model):
    truth = rows["35_01"]
    gapped = truth.copy()
    gapped[:, 6:10] = np.nan  # The left thigh and knee.
    assert rms((model.impute(gapped) - truth)[:, 6:10]) < 0.25 * rms(truth[:, 6:10].std(axis=0))


@pytest.mark.parametrize("trials", [TRAINING, TRAINING[::-1], *([t] for t in TRAINING + HELD_OUT)])
def test_a_long_forecast_keeps_walking(rows, trials):
    model, last = fit([rows[trial] for trial in trials]), rows[trials[-1]]
    for future in (model.forecast(500), model.forecast(500, n_samples=1, random_state=0)[0]):
        hip, end = future[:, 6], future[-100:]
        assert 0.8 < rms(end.std(axis=0)) / rms(last.std(axis=0)) < 1.25
        assert end[:, 2].mean() == pytest.approx(last[-60:, 2].mean(), rel=0.2)  # The speed.
        assert 500 / 45 < np.abs(np.fft.rfft(hip - hip.mean())).argmax() < 500 / 28  # Strides.
        assert rms(future[0] - last[-1]) < 2 * rms(np.diff(last, axis=0))


def test_training_walks_may_have_long_gaps(rows):
    truth = rows["35_02"]
    model = fit([with_gap(truth), rows["35_01"]])
    assert rms((model.impute(with_gap(truth)) - truth)[GAP]) < 2


def test_a_mended_walk_can_be_saved(walk, tmp_path):
    training, whole = [walk("35_02")[::4], walk("35_07")[::4]], walk("35_01")[::4]
    features = MotionFeatures().fit(training)
    model = GPDM().fit(features.transform(training), lengths=features.lengths_)
    damaged = whole[np.r_[:30, 55:90]].with_gaps()
    mended = features.inverse_transform(model.impute(features.transform(damaged)), like=damaged)
    write_motion(tmp_path / "mended.amc", mended)
    ends = read_motion(tmp_path / "mended.amc", whole.skeleton).positions()
    assert_allclose(ends[55:], whole.positions()[55:], atol=1e-9)
    assert rms((ends - whole.positions())[30:55]) < 0.2  # The walker is 12 high.


@pytest.mark.parametrize(
    "training, step, held_out",
    [(["35_02"], 2, HELD_OUT[:2]), (TRAINING, 4, HELD_OUT[:2]), (TRAINING, 4, HELD_OUT[2:])],
)
def test_hands_and_feet_give_the_other_joints(walk, training, step, held_out):
    motions = [[walk(trial)[::step] for trial in trials] for trials in (training, held_out)]
    errors = walks.posing_errors(ScaledGPLVM(), *motions)
    assert errors["model"][0] < 0.5 * errors["least squares"][0]
    assert np.less(errors["model"], errors["nearest"]).all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "training, step, held_out",
    [(["35_02"], 2, ["35_01"]), (TRAINING, 4, ["07_02"]), (["07_02"], 4, ["07_01"])],
)
def test_posing_beats_the_copy_however_the_latents_lie(walk, training, step, held_out, seed):
    class Shaken(ScaledGPLVM):  # Enough to reach another optimum, as other rounding does.
        def fit(self, X):
            return super().fit(np.random.default_rng(seed).normal(X, 1e-4))

    motions = [[walk(trial)[::step] for trial in trials] for trials in (training, held_out)]
    errors = walks.posing_errors(Shaken(), *motions)
    assert np.less(errors["model"], [0.6, 0.96] * np.array(errors["nearest"])).all()


def test_dragging_a_hand_moves_the_pose_smoothly_and_stops_at_arms_length(poser):
    features, model = poser
    hand = JointPositions(features, "rhand", relative_to="rclavicle")
    body = JointPositions(features, features.skeleton_.names)
    rest = hand(model.mean_)
    results = [model.solve_pose(hand, rest)]
    for lift in np.linspace(0, 2.5, 50):
        results.append(model.solve_pose(hand, rest + lift * np.array([0, 1, 1]), results[-1]))
    assert all(result.reached and result.residual < 1e-4 for result in results)
    moves = np.abs(np.diff([body(result.pose) for result in results], axis=0)).max(axis=1)
    assert np.quantile(moves, 0.8) < 0.2  # The rest change to a stride's phase that suits better.

    skeleton = features.skeleton_
    arm = skeleton.lengths[skeleton.index(["rhumerus", "rradius", "rwrist", "rhand"])].sum()
    with pytest.warns(UserWarning, match="out of reach"):
        far = model.solve_pose(hand, [0, 0, 20], results[-1])
    assert not far.reached
    assert far.residual == pytest.approx(20 - arm * skeleton.length_unit, abs=0.02)


def test_a_blend_moves_from_one_style_to_the_other(walk, poser):
    features, model = poser
    other = ScaledGPLVM().fit(features.transform(walk("07_01")[::2]))
    feet = JointPositions(features, ["lfoot", "rfoot"])
    target = feet(features.transform(walk("35_01")[::2])[40])
    results = [model.solve_pose(feet, target, other=other, blend=t) for t in np.linspace(0, 1, 5)]
    assert all(result.reached for result in results)
    assert_allclose(results[0].pose, model.solve_pose(feet, target).pose)
    assert_allclose(results[-1].pose, other.solve_pose(feet, target).pose)
    way = results[-1].pose - results[0].pose
    shares = [(result.pose - results[0].pose) @ way / (way @ way) for result in results]
    assert (np.diff(shares) > 0.05).all()
