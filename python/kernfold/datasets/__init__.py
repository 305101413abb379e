"""The data sets of the papers, downloaded once and checked. They keep their makers' terms."""

from kernfold.datasets._fetchers import (
    fetch_cmu_walks,
    fetch_office_caltech,
    fetch_oil_flow,
    fetch_warped_mixture,
)

__all__ = ["fetch_cmu_walks", "fetch_office_caltech", "fetch_oil_flow", "fetch_warped_mixture"]
