"""Pictures with one quantity along the horizontal axis."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri
from sklearn.utils.validation import check_is_fitted

from kernfold.latent import PhaseTransition
from kernfold.plot._style import BLUE, LITERAL, ORANGE, axes_or_new, column_name, some_rows


def relevance(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a bar for the relevance of each of a `BayesianGPLVM`'s latent dimensions."""
    check_is_fitted(model)
    if not hasattr(model, "relevance_"):
        raise TypeError(f"{type(model).__name__} learns no relevances; BayesianGPLVM does.")
    ax, places = axes_or_new(ax), np.arange(len(model.relevance_))
    bars = ax.bar(places, model.relevance_, color=BLUE)
    ax.bar_label(bars, fmt="%.2g", fontsize="small", rotation=90, padding=3)
    ax.margins(y=0.15)
    ax.set(xticks=places, xlabel="latent dimension", ylabel="relevance")
    return ax


def regression(
    model: Any, *, column: int = 0, output: int = 0, level: float = 0.95, ax: Axes | None = None
) -> Axes:
    """Draw a `GPRegressor`'s mean and band along one input, with its training data.

    Parameters
    ----------
    model : fitted GPRegressor
    column : int, default=0
        The input to vary. Others are held at their medians, so points may lie off the band.
    output : int, default=0
    level : float, default=0.95
        The share of new observations that the band should hold.
    ax : Axes, optional
    """
    check_is_fitted(model, "X_train_")
    X, Y = model.X_train_, model.y_train_.reshape(len(model.X_train_), -1)
    if column not in range(X.shape[1]) or output not in range(Y.shape[1]) or not 0 < level < 1:
        raise ValueError(
            f"column must be below {X.shape[1]}, output below {Y.shape[1]}, and level in (0, 1)."
        )
    low, high = X[:, column].min(), X[:, column].max()
    line = np.tile(np.median(X, axis=0), (400, 1))
    line[:, column] = along = np.linspace(low - 0.1 * (high - low), high + 0.1 * (high - low), 400)
    prediction = model._in_units(*model._posterior.predict(line, True))
    mean, std = (np.reshape(part, (400, -1))[:, output] for part in prediction)
    rows = some_rows(len(X), 5000)
    y = model._in_units(Y[rows]).reshape(len(rows), -1)[:, output]

    ax, reach = axes_or_new(ax), ndtri((1 + level) / 2) * std
    ax.fill_between(
        along,
        mean - reach,
        mean + reach,
        color=BLUE,
        alpha=0.25,
        lw=0,
        label=f"{100 * level:g}% band",
    )
    ax.plot(along, mean, color=BLUE, label="mean")
    ax.plot(X[rows, column], y, "k.", markersize=4, label="data")
    ax.set_xlabel(column_name(model, column), **LITERAL)
    ax.set_ylabel("y" if Y.shape[1] == 1 else f"output {output}")
    ax.legend(loc="best")
    return ax


def phase_transition(sweep: PhaseTransition, *, ax: Axes | None = None) -> Axes:
    """Draw the result of `latent.phase_transition`: both sweeps, and the predicted threshold."""
    ax = axes_or_new(ax)
    ax.semilogx(sweep.values, sweep.rising, ">-", color=BLUE, label="sweeping up")
    ax.semilogx(sweep.values, sweep.falling, "<--", color=ORANGE, label="sweeping down")
    if np.isfinite(sweep.critical_value):
        ax.axvline(sweep.critical_value, color="k", linestyle=":", label="predicted")
    ax.set(xlabel=sweep.parameter.replace("_", " "), ylabel="latent spread (length scales)")
    ax.legend()
    return ax
