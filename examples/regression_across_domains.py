"""Calibrate on one instrument and predict on another: geodesic flow features for a GPRegressor."""

import numpy as np

from kernfold import DomainScaler, GeodesicFlowKernel, GPRegressor

rng = np.random.default_rng(0)
channels = np.linspace(0, 1, 60)


def measure(n, drift, gain):
    """Spectra of mixtures of three substances, and a quantity that depends on the amounts."""
    amounts = rng.uniform(size=(n, 3)) * [3, 2, 1]
    peaks = np.exp(-(((channels - drift - np.c_[[0.25, 0.5, 0.75]]) / 0.08) ** 2))
    y = np.sin(2 * amounts[:, 0]) + amounts[:, 1] * amounts[:, 2]
    return rng.normal(gain * amounts @ peaks, 0.02), y


(X_source, y_source), (X_target, y_target) = measure(300, 0, 1), measure(300, 0.04, 1.3)
X, domain = np.r_[X_source, X_target], np.repeat([1, -1], 300)  # Negative marks the target.
scaled = DomainScaler().fit_transform(X, sample_domain=domain)
features = GeodesicFlowKernel(n_components=3).fit_transform(scaled, sample_domain=domain)

for name, Z in {"raw spectra": X, "each domain scaled": scaled, "geodesic flow": features}.items():
    score = GPRegressor().fit(Z[domain > 0], y_source).score(Z[domain < 0], y_target)
    print(f"R^2 on the new instrument, {name:20}{score:6.2f}")
