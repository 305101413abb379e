import socket
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import pooch
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from kernfold import datasets
from kernfold.datasets._files import registry

IRIS = "warped_mixtures/iris.mat"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Point the iris entry at a server on loopback, and return the file that it serves."""
    source = tmp_path / "site" / "iris.mat"
    source.parent.mkdir()
    savemat(source, {"X": np.eye(3), "y": np.array([[1], [2], [2]], dtype=np.uint8)})
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=source.parent)
    )
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setitem(registry().urls, IRIS, f"http://127.0.0.1:{server.server_port}/iris.mat")
    monkeypatch.setitem(registry().registry, IRIS, pooch.file_hash(str(source)))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("KERNFOLD_DATA", str(tmp_path / "cache"))
    yield source
    server.shutdown()
    server.server_close()


def test_a_download_is_cached(served, tmp_path):
    first = datasets.fetch_warped_mixture("iris")
    served.unlink()
    X, y = datasets.fetch_warped_mixture("Iris", return_X_y=True)
    assert_array_equal([first.data, X], [np.eye(3)] * 2)
    assert_array_equal([first.target, y], [[1, 2, 2]] * 2)
    assert (tmp_path / "cache" / IRIS).is_file()


def test_a_wrong_download_is_refused_and_not_kept(served, tmp_path):
    served.write_bytes(b"something else")
    with pytest.raises(OSError, match="SHA256"):
        datasets.fetch_warped_mixture("iris")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_changed_local_file_is_refused_and_left_alone(served, tmp_path):
    (tmp_path / "iris.mat").write_bytes(b"my own")
    with pytest.raises(OSError, match="not the published file"):
        datasets.fetch_warped_mixture("iris", data_home=tmp_path)
    assert (tmp_path / "iris.mat").read_bytes() == b"my own"


@pytest.mark.parametrize("download", [True, False])
def test_without_a_network_the_error_says_what_to_put_where(
    served, tmp_path, monkeypatch, download
):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/iris.mat"
        monkeypatch.setitem(registry().urls, IRIS, url)
        with pytest.raises(OSError) as error:
            datasets.fetch_warped_mixture("iris", download_if_missing=download)
    assert f"Save {url} as {tmp_path / 'cache' / IRIS}" in str(error.value)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match="amazon, caltech, dslr, webcam"):
        datasets.fetch_office_caltech("flickr")


@pytest.mark.parametrize(
    "domain, n", [("amazon", 958), ("caltech", 1123), ("dslr", 157), ("webcam", 295)]
)
def test_office_caltech(fetch, domain, n):
    data, counts = (
        fetch(datasets.fetch_office_caltech, domain, normalize=b) for b in (True, False)
    )
    assert data.data.shape == (n, 800) and set(data.target) == set(range(1, 11))
    assert_allclose(data.data * counts.data.sum(axis=1, keepdims=True), counts.data)
    assert "Saenko" in data.DESCR


def test_oil_flow(fetch):
    data = fetch(datasets.fetch_oil_flow, "test")
    assert (data.data.shape, data.fractions.shape) == ((1000, 12), (1000, 2))
    assert list(np.bincount(data.target)) == [324, 363, 313]


@pytest.mark.parametrize(
    "name, shape, n_classes",
    [
        ("two_curve", (100, 2), 2),
        ("three_semi", (300, 2), 3),
        ("two_circle", (100, 2), 2),
        ("pinwheel", (250, 2), 5),
        ("iris", (150, 4), 3),
        ("glass", (214, 9), 6),
        ("wine", (178, 13), 3),
        ("vowel", (528, 10), 11),
    ],
)
def test_warped_mixtures(fetch, name, shape, n_classes):
    X, y = fetch(datasets.fetch_warped_mixture, name, return_X_y=True)
    assert (X.shape, len(set(y))) == (shape, n_classes)


def test_cmu_walks(fetch):
    walks = fetch(datasets.fetch_cmu_walks)
    assert list(walks.lengths) == [316, 329, 452, 462, 358, 387, 360]
    assert walks.data.shape == (len(walks.target), 62)
    assert fetch(datasets.fetch_cmu_walks, "10_04").motions[0].frames[0] == 98
