import io
import json
import os
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib import format as npy
from numpy.testing import assert_array_equal
from sklearn.ensemble import RandomForestClassifier

import kernfold
from reference.catalogue import LABELS, NEW, X, fitted


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model"
    kernfold.save(fitted("GPRegressor"), path)
    return path.read_bytes()


def rewritten(contents, name, change, compression=zipfile.ZIP_STORED):
    result = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(contents)) as old,
        zipfile.ZipFile(result, "w", compression) as new,
    ):
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return result.getvalue()


def manifest(contents, **changes):
    return rewritten(contents, "model.json", lambda text: json.dumps(json.loads(text) | changes))


def header(descr, shape):
    file = io.BytesIO()
    npy.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": shape})
    return lambda _: file.getvalue() + bytes(8)


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda c: b"", "not a kernfold model"),
        (lambda c: c[: len(c) // 2], "damaged"),
        (lambda c: b"\x80\x04K\x01.", "not a kernfold model"),
        (lambda c: manifest(c, version=2), "version 2.*Upgrade"),
        (lambda c: manifest(c, format="other"), "another format"),
        (lambda c: manifest(c, model=[1]), "no estimator"),
        (lambda c: manifest(c, model={"object": ["this", {}]}), "unknown class 'this'"),
        (lambda c: manifest(c, model={"objects": [[10**15], []]}), "damaged"),
        (lambda c: rewritten(c, "model.json", lambda _: "[" * 10**5), "damaged"),
        (lambda c: rewritten(c, "0.npy", header("<f8", (10**7, 10**7))), "declares the shape"),
        (lambda c: rewritten(c, "0.npy", header("<U0", (10**14,))), "declares the shape"),
        (lambda c: rewritten(c, "0.npy", header("|O", (1,))), "damaged"),
        (lambda c: rewritten(c, "0.npy", bytes, zipfile.ZIP_DEFLATED), "compressed"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, contents, spoil, message):
    (tmp_path / "model").write_bytes(spoil(contents))
    with pytest.raises(ValueError, match=message):
        kernfold.load(tmp_path / "model")
    assert "this" not in sys.modules


@settings(max_examples=200)
@given(st.floats(0, 1, exclude_max=True), st.integers(0, 7))
def test_a_flipped_bit_is_noticed_or_harmless(tmp_path_factory, contents, place, bit):
    path, spoilt = tmp_path_factory.getbasetemp() / "flipped", bytearray(contents)
    spoilt[int(place * len(contents))] ^= 1 << bit
    path.write_bytes(spoilt)
    try:
        model = kernfold.load(path)
    except ValueError as error:
        assert "damaged" in str(error)
    else:
        assert_array_equal(model.predict(NEW), fitted("GPRegressor").predict(NEW))


def test_a_failed_or_interrupted_save_leaves_the_old_file(tmp_path, contents, monkeypatch):
    (path := tmp_path / "model").write_bytes(contents)
    forest = kernfold.GFKClassifier(RandomForestClassifier(2)).fit(X, LABELS, X_target=NEW)
    with pytest.raises(TypeError, match=r"estimator is a RandomForestClassifier.*joblib"):
        kernfold.save(forest, path)

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(npy, "write_array", interrupt)
    with pytest.raises(KeyboardInterrupt):
        kernfold.save(fitted("GPLVM"), path)
    assert os.listdir(tmp_path) == ["model"] and path.read_bytes() == contents


def test_saving_keeps_the_path_a_link_and_the_permissions(tmp_path, contents):
    (real := tmp_path / "no suffix").touch(0o600)
    (tmp_path / "link").symlink_to(real)
    kernfold.save(fitted("GPRegressor"), str(tmp_path / "link"))
    assert real.read_bytes() == contents and real.stat().st_mode & 0o777 == 0o600
    assert sorted(os.listdir(tmp_path)) == ["link", "no suffix"]


def test_wrong_arguments_are_named(tmp_path):
    with pytest.raises(TypeError, match="takes an estimator"):
        kernfold.save(tmp_path / "model", fitted("GPLVM"))
    with pytest.raises(FileNotFoundError, match="no folder"):
        kernfold.save(fitted("GPLVM"), tmp_path / "absent" / "model")
    with pytest.raises(OSError, match="not a regular file"):
        kernfold.save(fitted("GPLVM"), tmp_path)
    with pytest.raises(FileNotFoundError):
        kernfold.load(tmp_path / "absent")


@pytest.mark.parametrize(
    "value", [np.inf, np.float32(2), (1, [None]), {1: "a"}, np.array([["a", 1]], object)]
)
def test_parameters_keep_their_types(tmp_path, value):
    kernfold.save(kernfold.GPLVM(init=value), tmp_path / "model")
    assert repr(kernfold.load(tmp_path / "model").init) == repr(value)
