"""Office-Caltech10 SURF, for the adaptation benchmarks."""

from harness import DATA
from scipy.io import loadmat

NAMES = {"C": "Caltech10", "A": "amazon", "W": "webcam", "D": "dslr"}
PAIRS = ["CA", "CW", "CD", "AC", "AW", "AD", "WC", "WA", "WD", "DC", "DA", "DW"]


def domain(letter):
    """Histograms that sum to one, and labels from 0."""
    contents = loadmat(DATA / "office_caltech_surf" / f"{NAMES[letter]}_SURF_L10.mat")
    counts = contents["fts"].astype(float, order="C")
    return counts / counts.sum(axis=1, keepdims=True), contents["labels"].ravel().astype(int) - 1
