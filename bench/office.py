"""Office-Caltech10 SURF, for the adaptation benchmarks."""

from harness import DATA

from kernfold.datasets import fetch_office_caltech

NAMES = {"C": "caltech", "A": "amazon", "W": "webcam", "D": "dslr"}
PAIRS = ["CA", "CW", "CD", "AC", "AW", "AD", "WC", "WA", "WD", "DC", "DA", "DW"]


def domain(letter):
    """Histograms that sum to one, and labels from 0."""
    X, y = fetch_office_caltech(NAMES[letter], data_home=DATA, return_X_y=True)
    return X, y - 1
