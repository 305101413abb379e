import os
from pathlib import Path

import pytest
from hypothesis import settings

from kernfold.datasets import fetch_oil_flow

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
def fetch(missing):
    """Call a function of `kernfold.datasets` on the local folder, with no download."""

    def call(fetcher, *arguments, **options):
        try:
            return fetcher(*arguments, data_home=DATA, download_if_missing=False, **options)
        except FileNotFoundError as error:
            missing(str(error))

    return call


@pytest.fixture(scope="session")
def oil_flow(fetch):
    """Read the rows and classes of "Trn", "Vdn" or "Tst"."""
    subsets = {"Trn": "train", "Vdn": "validation", "Tst": "test"}
    return lambda part: fetch(fetch_oil_flow, subsets[part], return_X_y=True)
