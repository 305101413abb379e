import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("KERNFOLD_DATA") or Path(__file__).parents[2] / "shared" / "data")


@pytest.fixture(scope="session")
def missing():
    """Skip the test for the reason given, or fail it in CI, where nothing may be missing."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def data_file(missing):
    """Find a file of the papers' data sets, such as "oil_flow/DataTrn.txt"."""

    def find(name):
        if not (DATA / name).is_file():
            missing(f"{DATA / name} is missing; set KERNFOLD_DATA to the folder of data sets")
        return DATA / name

    return find


@pytest.fixture(scope="session")
def oil_flow(data_file):
    """Read the rows and classes of "Trn", "Vdn" or "Tst"."""

    def read(part):
        X, labels = (np.loadtxt(data_file(f"oil_flow/Data{part}{end}.txt")) for end in ("", "Lbls"))
        return X, labels.argmax(axis=1)

    return read
