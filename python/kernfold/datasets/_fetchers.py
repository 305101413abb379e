"""One function for each data set."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from scipy.io import loadmat
from sklearn.utils import Bunch

from kernfold.datasets._files import Folder, Store
from kernfold.motion import read_motion

_DOMAINS = {"amazon": "amazon", "caltech": "Caltech10", "dslr": "dslr", "webcam": "webcam"}
_SUBSETS = {"train": "Trn", "validation": "Vdn", "test": "Tst"}
_SHAPES = ("two_curve", "three_semi", "two_circle", "pinwheel", "iris", "glass", "wine", "vowel")
_TRIALS = ("07_01", "07_02", "10_04", "16_15", "35_01", "35_02", "35_07")


def fetch_office_caltech(
    domain: str = "amazon",
    *,
    normalize: bool = True,
    data_home: Folder = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """One domain of Office-Caltech10: photographs of ten objects, as 800-bin SURF histograms.

    Parameters
    ----------
    domain : {"amazon", "caltech", "dslr", "webcam"}, default="amazon"
        These have 958, 1,123, 157 and 295 rows.
    normalize : bool, default=True
        Whether to divide each row by its sum, as the papers do, or keep the counts.
    data_home : path, default=None
        The folder of data sets. None takes the environment variable KERNFOLD_DATA, or else the
        user's cache. Files that are there already are checked and used.
    download_if_missing : bool, default=True
    return_X_y : bool, default=False

    Returns
    -------
    Bunch, or (data, target)
        `data`, `target` (1 to 10) and `DESCR`, which credits the makers.
    """
    name = f"office_caltech_surf/{_DOMAINS[_choose('domain', domain, _DOMAINS)]}_SURF_L10.mat"
    contents = loadmat(Store(data_home, download_if_missing).fetch(name))
    X = np.ascontiguousarray(contents["fts"], dtype=np.float64)
    return _result(
        return_X_y,
        data=X / X.sum(axis=1, keepdims=True) if normalize else X,
        target=contents["labels"].ravel().astype(int),
        DESCR="Office-Caltech10. Images and labels by Saenko, Kulis, Fritz and Darrell (2010) and "
        "Griffin, Holub and Perona (2007); SURF features by Gong, Shi, Sha and Grauman (2012). "
        "No licence is stated.",
    )


def fetch_oil_flow(
    subset: str = "train",
    *,
    data_home: Folder = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """1,000 rows of 12 simulated gamma-ray readings of oil, water and gas in a pipe.

    Parameters
    ----------
    subset : {"train", "validation", "test"}, default="train"
    data_home, download_if_missing, return_X_y
        As for `fetch_office_caltech`.

    Returns
    -------
    Bunch, or (data, target)
        `data`, `target` (0 to 2), `target_names`, the two phase `fractions`, and `DESCR`.
    """
    store, part = (
        Store(data_home, download_if_missing),
        _SUBSETS[_choose("subset", subset, _SUBSETS)],
    )
    X, labels, fractions = (
        np.loadtxt(store.fetch(f"oil_flow/Data{part}{end}.txt")) for end in ("", "Lbls", "Frctns")
    )
    return _result(
        return_X_y,
        data=X,
        target=labels.argmax(axis=1),
        target_names=np.array(["homogeneous", "annular", "stratified"]),
        fractions=fractions,
        DESCR="Three-phase oil flow, by C. M. Bishop and G. D. James (1993), Nuclear Instruments "
        "and Methods in Physics Research A327, 580-593. No licence is stated.",
    )


def fetch_warped_mixture(
    name: str = "pinwheel",
    *,
    data_home: Folder = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """One of the eight clustering problems of the warped mixture paper, at the paper's scale.

    Parameters
    ----------
    name : str, default="pinwheel"
        A shape in the plane ("two_curve", "three_semi", "two_circle", "pinwheel") or a table
        ("iris", "glass", "wine", "vowel").
    data_home, download_if_missing, return_X_y
        As for `fetch_office_caltech`.

    Returns
    -------
    Bunch, or (data, target)
        `data`, `target` and `DESCR`.
    """
    store, stem = (
        Store(data_home, download_if_missing),
        f"warped_mixtures/{_choose('name', name, _SHAPES)}",
    )
    if text := store.find(f"{stem}.csv"):
        X, y = np.hsplit(np.loadtxt(text, delimiter=",", skiprows=1), [-1])
    else:
        contents = loadmat(store.fetch(f"{stem}.mat"))
        X, y = contents["X"], contents["y"]
    return _result(
        return_X_y,
        data=np.ascontiguousarray(X, dtype=np.float64),
        target=y.ravel().astype(int),
        DESCR="Data of T. Iwata, D. Duvenaud and Z. Ghahramani (2013), Warped Mixtures for "
        "Nonparametric Cluster Shapes. Their tables are from the LIBSVM collection, and their "
        "pinwheel follows Adams and Ghahramani (2009). No licence is stated.",
    )


def fetch_cmu_walks(
    trials: str | Sequence[str] = _TRIALS,
    *,
    data_home: Folder = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """Walks from the CMU motion capture database: 62 channels, 120 frames a second.

    Parameters
    ----------
    trials : str or sequence of str, default: all
        Subject and trial, from "07_01", "07_02", "10_04", "16_15", "35_01", "35_02" and "35_07".
    data_home, download_if_missing, return_X_y
        As for `fetch_office_caltech`.

    Returns
    -------
    Bunch, or (data, target)
        `motions`, a list of `Motion`; their frames stacked as `data`, with each frame's trial as
        `target`; their `lengths`; the channels as `feature_names`; and `DESCR`.
    """
    names = [_choose("trial", name, _TRIALS) for name in np.atleast_1d(trials).tolist()]
    if not names:
        raise ValueError("trials is empty.")
    store = Store(data_home, download_if_missing)
    motions = [
        read_motion(store.fetch(f"cmu_mocap/{name}.amc"), store.fetch(f"cmu_mocap/{name[:2]}.asf"))
        for name in names
    ]
    lengths = np.array([len(motion) for motion in motions])
    return _result(
        return_X_y,
        motions=motions,
        data=np.vstack([motion.values for motion in motions]),
        target=np.repeat(names, lengths),
        lengths=lengths,
        feature_names=list(motions[0].channels),
        DESCR="From the CMU Graphics Lab Motion Capture Database, mocap.cs.cmu.edu, which was "
        "created with funding from NSF EIA-0196217. Free for research and for use in products; "
        "the data themselves may not be resold.",
    )


def _choose(parameter: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"{parameter} must be one of {', '.join(choices)}; got {value!r}.")
    return value.lower()


def _result(return_X_y: bool, **fields: Any) -> Any:
    return (fields["data"], fields["target"]) if return_X_y else Bunch(**fields)
