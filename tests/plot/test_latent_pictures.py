import copy

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.backend_bases import MouseEvent
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from kernfold import GPLVM, GPRegressor, plot
from kernfold.latent import phase_transition
from reference.catalogue import LABELS, NUMBERS, X, fitted


def legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def point_at(ax, x, y):
    ax.figure.canvas.draw()
    event = MouseEvent("motion_notify_event", ax.figure.canvas, *ax.transData.transform((x, y)))
    ax.figure.canvas.callbacks.process(event.name, event)
    return [[event.xdata, event.ydata]]


def test_the_embedding_shows_each_class_over_the_decoders_deviation():
    model, (_, given) = fitted("GPLVM"), plt.subplots()
    assert plot.embedding(model, LABELS, ax=given) is given
    assert legend_texts(given) == ["cat", "dog", "émeu"]
    assert_array_equal(given.collections[1].get_offsets(), model.embedding_[12:24])
    left, _, _, top = given.images[0].get_extent()
    std = model.inverse_transform([[left, top]], return_std=True)[1]
    assert_allclose(given.images[0].get_array()[-1, 0], std[0, 0])


def test_variances_become_ellipses_and_relevances_bars():
    model = fitted("BayesianGPLVM")
    ellipses = plot.embedding(model).collections[-1]
    assert_allclose(ellipses.get_widths(), 2 * np.sqrt(model.embedding_variance_[:, 0]))
    assert_allclose([bar.get_height() for bar in plot.relevance(model).patches], model.relevance_)


def test_each_sequence_gets_its_own_path():
    model = fitted("GPDM")
    first, second = plot.embedding(model).collections[-1].get_segments()
    assert_array_equal(np.r_[first, second], model.embedding_)
    assert len(first) == 20


def test_clusters_lie_over_a_density_that_is_highest_at_the_rows():
    model = fitted("WarpedMixture")
    ax = plot.clusters(model, X, columns=(1, 2))
    density, (left, right, bottom, top) = ax.images[0].get_array(), ax.images[0].get_extent()
    cells = ((X.to_numpy()[:, [2, 1]] - [bottom, left]) / [top - bottom, right - left] * 80).astype(
        int
    )
    assert density[tuple(cells.T)].mean() > 2 * density.mean()
    assert (ax.get_xlabel(), len(ax.collections)) == ("$b$", len(set(model.predict(X))))


def test_labels_stay_as_typed():
    labels = pd.Series(np.repeat(["$5 or \\$^$6", "_hidden", None], 12), name="_cost in $^$")
    ax = plot.embedding(fitted("GPLVM"), labels)
    assert {"$5 or \\$^$6", "_hidden"} < set(legend_texts(ax))
    assert ax.get_legend().get_title().get_text() == "_cost in $^$"


def test_values_get_a_colour_bar_and_one_dimension_gets_row_numbers():
    values = pd.Series(np.r_[np.nan, NUMBERS[1:]], name="$^$")
    ax = plot.embedding(fitted("GPLVM-gaps"), values, confidence=False)
    assert (ax.get_ylabel(), ax.figure.axes[1].get_ylabel()) == ("row", "$^$")
    assert_array_equal(ax.collections[0].get_offsets()[:, 1], np.arange(36))


def test_many_rows_become_pixels_of_their_classes_colour():
    model, sides = copy.copy(fitted("GPLVM")), np.arange(100_000) % 2
    model.embedding_ = (
        np.random.default_rng(0).uniform(size=(100_000, 2)) + np.c_[2 * sides, 0 * sides]
    )
    ax = plot.embedding(model, sides, confidence=False)
    pixels = ax.images[0].get_array()
    assert not ax.collections and not pixels[:, 150:250, 3].any()
    assert pixels[:, :100, 2].max() > 0.6 > pixels[:, 300:, 2].max()  # Blue, and then orange.


def test_the_grid_puts_each_decoded_image_at_its_latent():
    model = fitted("GPLVM")
    image = plot.decoded_grid(model, (2, 2), cells=3).images[0]
    left, right, bottom, top = image.get_extent()
    corner = [[left + (right - left) / 6, top - (top - bottom) / 6]]
    assert_allclose(image.get_array()[1:3, :2].ravel(), model.inverse_transform(corner)[0])
    assert len(plot.decoded_grid(GPLVM(3).fit(X), cells=4, dimensions=(2, 0)).lines) == 16


@pytest.mark.parametrize("shape", [None, (2, 2)])
def test_the_explorer_follows_the_pointer(shape):
    model = fitted("GPLVM")
    plane, panel = plot.explorer(model, LABELS, shape=shape)
    for latent in model.embedding_[[30, 8]]:
        mean, std = model.inverse_transform(point_at(plane, *latent), return_std=True)
        point_at(panel, 0.5, 0.5)  # Moving over the other panel changes nothing.
        shown = panel.images[0].get_array().ravel() if shape else panel.lines[0].get_ydata()
        assert_allclose(shown, mean[0])
        assert panel.get_title() == f"standard deviation {std[0, 0]:.3g}"


def test_the_regression_band_is_the_models():
    model = GPRegressor().fit(X[["$b$"]], np.c_[NUMBERS, 5 * X["$b$"]])
    ax = plot.regression(model, output=1, level=0.682689492)
    along = pd.DataFrame({"$b$": ax.lines[0].get_xdata()})
    mean, std = (part[:, 1] for part in model.predict(along, return_std=True))
    assert_allclose(ax.lines[0].get_ydata(), mean)
    assert_allclose(ax.lines[1].get_ydata(), 5 * X["$b$"])
    assert_allclose(
        ax.collections[0].get_paths()[0].vertices[:, 1].max(), (mean + std).max(), rtol=1e-6
    )
    assert ax.get_xlabel() == "$b$"


def test_the_phase_transition_marks_the_threshold():
    sweep = phase_transition(X)
    rising, _, threshold = plot.phase_transition(sweep).lines
    assert_array_equal(rising.get_ydata(), sweep.rising)
    assert threshold.get_xdata()[0] == sweep.critical_value


@pytest.mark.parametrize(
    "draw, error, message",
    [
        (lambda m: plot.embedding(GPLVM()), NotFittedError, "not fitted"),
        (lambda m: plot.embedding(m, [1, 2]), ValueError, "each of 36 rows"),
        (lambda m: plot.embedding(m, dimensions=(0, 2)), ValueError, "below 2"),
        (lambda m: plot.decoded_grid(m, (3, 3)), ValueError, "product is 4"),
        (lambda m: plot.explorer(m, ax=plt.gca()), ValueError, "pair of axes"),
        (plot.relevance, TypeError, "BayesianGPLVM"),
    ],
)
def test_bad_input_is_named(draw, error, message):
    with pytest.raises(error, match=message):
        draw(fitted("GPLVM"))


@pytest.mark.parametrize("dtype", [float, "Int64", "string", "category", object])
def test_missing_labels_are_one_grey_class(dtype):
    y = pd.Series([None] * 6 + [1, 2, 3] * 10, dtype="Int64").astype(dtype)
    ax = plot.embedding(fitted("GPLVM"), y)
    assert legend_texts(ax) == ["1", "2", "3", "missing"]
    assert_array_equal(ax.collections[3].get_offsets(), fitted("GPLVM").embedding_[:6])
    assert np.ptp(ax.collections[3].get_facecolor()[0, :3]) == 0
