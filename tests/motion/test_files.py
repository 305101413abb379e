import os
import pickle
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernfold.motion import Motion, read_motion, read_skeleton, write_motion
from reference import acclaim

HABITS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "upper case": str.upper,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no last line end": str.rstrip,
    "comments": lambda text: text.replace("\n", " # note\n#\n"),
    "commas": lambda text: re.sub(r"(\d) (?=[-\d])", r"\1, ", text),
    "plus signs": lambda text: text.replace(" 2", " +2"),
    "latin-1 comment": lambda text: "# Zoë\n".encode("latin-1") + text.encode(),
}


def test_skeleton_holds_what_the_file_says(crane):
    skeleton = crane.skeleton
    assert skeleton.names == ("root", "post", "jib", "hook")
    assert skeleton.parents == (-1, 0, 1, 2)
    assert skeleton.freedoms[2] == ("rz", "ry", "rx", "l")
    assert skeleton.channels[:2] == ("root.tz", "root.rz")
    assert_array_equal(skeleton.lengths, [0, 3, 2, 1])
    assert_array_equal(skeleton.limits[6:10], [[-180, 180], [-np.inf, np.inf], [-90, 90], [1.5, 4]])
    assert skeleton.length_unit == 2


def test_motion_keeps_frame_numbers_and_follows_the_skeleton_order(crane):
    assert_array_equal(crane.frames, [7, 8])
    assert_array_equal(
        crane.values[1], [1.5, 11, 2.5, 21, 3.5, 31, 16, 26, 36, 2.75, 0.2, 0.3, 0.4, -45]
    )


@pytest.mark.parametrize("trial, first, last", [("35_01", 1, 358), ("10_04", 98, 549)])
def test_walks_equal_a_plain_reading(walk, data_file, trial, first, last):
    motion = walk(trial)
    assert_array_equal(motion.frames, np.arange(first, last + 1))
    lines = [line.split() for line in data_file(f"cmu_mocap/{trial}.amc").read_text().splitlines()]
    for bone in motion.skeleton.names:
        columns = [name.startswith(bone + ".") for name in motion.channels]
        expected = [float(word) for words in lines if words[0] == bone for word in words[1:]]
        assert_array_equal(motion.values[:, columns].ravel(), expected)


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_files_as_people_save_them_read_the_same(crane, saved, asf, amc, habit):
    assert read_motion(saved(habit(amc)), saved(habit(asf), "other.asf")) == crane


def test_a_limit_may_overflow_or_underflow(saved, asf):
    skeleton = read_skeleton(saved(asf.replace("(1.5 4)", "(1e-999 1e999)")))
    assert_array_equal(skeleton.limits[9], [0, np.inf])


def test_radians_give_the_same_motion(crane, saved, asf):
    def convert(match):
        return match[1] + "".join(f" {np.deg2rad(float(word))}" for word in match[2].split())

    text = re.sub(r"(axis|orientation)((?: -?\d+){3})", convert, asf.replace("deg", "rad"))
    skeleton = read_skeleton(saved(text))
    assert_allclose(skeleton.axes, crane.skeleton.axes, atol=1e-15)
    assert_allclose(skeleton.limits[9], [1.5, 4])

    path = saved("")
    write_motion(path, replace(crane, skeleton=skeleton))
    written = path.read_text()
    assert f"{np.deg2rad(10)}" in written
    for text, reader in [(written.replace(":RADIANS", ""), skeleton), (written, crane.skeleton)]:
        assert_allclose(read_motion(saved(text), reader).values, crane.values, rtol=1e-15)


def test_written_motion_reads_back_equal(walk, tmp_path):
    motion = walk("16_15")[::4]
    noise = np.random.default_rng(0).normal(size=motion.values.shape)
    motion = replace(motion, values=motion.values + noise, frame_rate=120)
    write_motion(tmp_path / "out.amc", motion)
    assert read_motion(tmp_path / "out.amc", motion.skeleton) == motion
    assert pickle.loads(pickle.dumps(motion)) == motion


def test_refused_write_leaves_the_old_file(crane, tmp_path):
    (path := tmp_path / "old.amc").write_text("old")
    crane.values[1, 6] = np.nan
    with pytest.raises(ValueError, match=r"jib\.rz is nan in frame 8"):
        write_motion(path, crane)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("jib 16 26 36 2.75\n", "", "line 10: frame 8 ends with no values for 'jib'.*cut off"),
        ("36 2.75\n", "3", "line 11: .* 4 channels, but the line has 3"),
        ("hook 0.1 0.2 0.3 45\n", "", "line 7: frame 7 ends with no values for 'hook'"),
        ("hook 0.1", "claw 0.1", "line 6: 'claw' is neither"),
        ("\n8\n", "\n", "line 8: 'root' appears twice in frame 7"),
        ("\n8\n", "\n7\n", "line 8: frame 7 comes after frame 7"),
        ("\n8\n", "\n:DEGREES\n", "line 8: the keyword"),
        ("2.5\n", "nan\n", "line 7: 'nan' is not a finite"),
        ("2.5\n", "2.5x\n", "line 7: '2.5x' is not a finite"),
        ("2.5\n", "2,5\n", "line 7: .*decimal commas"),
    ],
)
def test_damaged_motion_names_the_line(crane, saved, amc, old, new, message):
    with pytest.raises(ValueError, match=r"file\.txt, " + message):
        read_motion(saved(amc.replace(old, new)), crane.skeleton)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("jib hook\n  end\n", "jib hook\n", "line 45: .* has no 'end'"),
        ("jib hook", "jib claw", "line 45: no bone named 'claw'"),
        ("root post\n    post jib", "root post\n    hook jib", "line 24: .*does not join 'hook'"),
        ("jib hook", "jib hook post", "line 45: 'post' .* already has a parent"),
        ("name hook", "name post", "line 24: there is already"),
        ("    length 1\n", "", "line 23: .* has no 'length'"),
        ("0.6 0 0.8", "0,6 0 0,8", "line 25: 'direction' needs 3"),
        ("0.6 0 0.8", "0 0 0", "line 25: .*not zero"),
        ("YZX", "YZY", "line 27: the order"),
        ("dof tx ty", "dof tx tx", "line 28: 'dof' takes"),
        (" (1.5 4)", "", "line 37: 'limits' needs 8"),
        ("angle deg", "angle grad", "line 7: the unit of angle"),
    ],
)
def test_damaged_skeleton_names_the_line(saved, asf, old, new, message):
    with pytest.raises(ValueError, match=r"file\.txt, " + message):
        read_skeleton(saved(asf.replace(old, new)))


def test_swapped_files_are_named_as_such(crane, saved, asf, amc):
    with pytest.raises(ValueError, match="this is a motion"):
        read_skeleton(saved(amc))
    with pytest.raises(ValueError, match="line 5: expected a keyword"):
        read_motion(saved(asf), crane.skeleton)


def test_every_cut_of_a_skeleton_is_refused(saved, asf):
    for end in range(len(asf.rstrip())):
        with pytest.raises(ValueError, match=r"line \d+"):
            read_skeleton(saved(asf[:end]))


@pytest.mark.parametrize("kind", ["asf", "amc"])
def test_fuzzed_files_give_finite_positions_or_a_line_number(crane, saved, asf, amc, kind):
    rng = np.random.default_rng(0)
    pieces = re.findall(rb"\S+|\s", {"asf": asf, "amc": amc}[kind].encode())
    extras = [b"", b"\0", b"\xff\xfe", b"1e999", b"nan", b"-", b":", b"9" * 30, b"\n", b"%s"]
    refused = 0
    for _ in range(600):
        damaged = pieces.copy()
        for at in rng.integers(len(pieces), size=rng.integers(1, 4)):
            pool = extras if rng.random() < 0.5 else pieces
            damaged[at] = pool[rng.integers(len(pool))]
        path = saved(b"".join(damaged))
        try:
            read = read_skeleton(path) if kind == "asf" else read_motion(path, crane.skeleton)
        except ValueError as error:
            assert re.search(r"file\.txt, line \d+: ", str(error))
            refused += 1
        else:
            motion = Motion(read, np.ones((1, len(read.channels)))) if kind == "asf" else read
            assert np.isfinite(motion.positions()).all()
    assert 0 < refused < 600


def test_skipped_frame_numbers_become_rows_of_nan(walk):
    whole = walk("35_02")[::4]
    gapped = whole[np.r_[:10, 20:30]].with_gaps()
    assert_array_equal(gapped.frames, whole.frames[:30])
    assert np.isnan(gapped.values[10:20]).all()
    assert gapped[20:] == whole[20:30]


def test_writing_keeps_permissions_and_replaces_only_files(crane, saved, tmp_path):
    (path := saved("old", "walk.amc")).chmod(0o600)
    write_motion(path, crane)
    assert path.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        write_motion(pipe, crane)
    assert pipe.is_fifo()
    with pytest.raises(FileNotFoundError, match="no folder"):
        write_motion(tmp_path / "absent" / "walk.amc", crane)


def test_a_long_motion_of_any_magnitude_reads_back(crane, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(5000, 14)) * 10.0 ** rng.integers(-320, 300, size=(5000, 14))
    motion = Motion(crane.skeleton, values, 2**40 + 3 * np.arange(5000))
    write_motion(tmp_path / "long.amc", motion)
    assert read_motion(tmp_path / "long.amc", crane.skeleton) == motion


def test_frame_numbers_cannot_overflow(crane, saved, amc):
    for frames in ([-(2**62), 2**62], np.array([1, 2**63], dtype=np.uint64)):
        with pytest.raises(ValueError, match="below 2"):
            Motion(crane.skeleton, crane.values, frames)
    with pytest.raises(ValueError, match="line 8: the frame number is too large"):
        read_motion(saved(amc.replace("\n8\n", f"\n{2**63 - 1}\n")), crane.skeleton)


def test_the_plain_readers_agree(walk, data_file):
    motion = walk("35_01")
    frames, values = acclaim.read_motion(data_file("cmu_mocap/35_01.amc"), motion.skeleton)
    assert Motion(motion.skeleton, values, frames, motion.frame_rate) == motion
    bones, parents = acclaim.read_skeleton(data_file("cmu_mocap/35.asf"))
    names = motion.skeleton.names
    np.testing.assert_allclose([b["axis"] for b in bones], motion.skeleton.axes[1:], atol=1e-14)
    assert [parents[name] for name in names[1:]] == [names[i] for i in motion.skeleton.parents[1:]]
