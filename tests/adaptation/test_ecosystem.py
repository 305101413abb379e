import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kernfold import (
    AlignmentClassifier,
    DomainScaler,
    GeodesicFlowKernel,
    GFKClassifier,
    LandmarkClassifier,
    SampledGeodesicFlow,
)

pytestmark = pytest.mark.filterwarnings("error::kernfold.adaptation.NoTargetWarning")
classifiers = pytest.mark.parametrize(
    "kind", [GFKClassifier, LandmarkClassifier, AlignmentClassifier]
)
transformers = pytest.mark.parametrize(
    "kind", [DomainScaler, GeodesicFlowKernel, SampledGeodesicFlow]
)


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.fixture
def skada(routing):
    """Importing skada switches metadata routing on, which `routing` then undoes."""
    import skada.metrics
    import skada.model_selection

    return skada


@pytest.fixture
def packed(shift):
    Xs, ys, Xt, _ = shift
    return np.vstack([Xs, Xt]), np.r_[ys, np.full(75, -1)], np.repeat([1, -2], [90, 75])


@transformers
def test_transformers_give_named_data_frames(kind, shift):
    Xs, Xt = (pd.DataFrame(X, index=np.arange(len(X)) + 5).add_prefix("f") for X in shift[::2])
    transformer = kind().set_output(transform="pandas")
    assert isinstance(transformer.fit_transform(Xs, X_target=Xt), pd.DataFrame)
    frame = transformer.transform(Xt)
    assert_array_equal(frame.columns, transformer.get_feature_names_out())
    assert_array_equal(frame.index, Xt.index)
    assert_allclose(frame, kind().fit(shift[0], X_target=shift[2]).transform(shift[2]))


@classifiers
def test_a_pipeline_passes_the_domains_by_step_name(kind, shift, packed):
    X, y, domain = packed
    pipeline = make_pipeline(StandardScaler(), kind()).set_output(transform="pandas")
    pipeline.fit(X, y, **{f"{kind.__name__.lower()}__sample_domain": domain})
    assert pipeline.score(*shift[2:]) > 0.9


def test_a_routed_pipeline_of_the_parts_equals_the_classifier(routing, shift):
    Xs, ys, Xt, _ = shift
    pipeline = make_pipeline(DomainScaler(), GeodesicFlowKernel(4), LogisticRegression())
    pipeline.set_params(transform_input=["X_target"]).fit(Xs, ys, X_target=Xt)
    whole = GFKClassifier(LogisticRegression(), 4).fit(Xs, ys, X_target=Xt)
    assert_allclose(pipeline.predict_proba(Xt), whole.predict_proba(Xt), atol=1e-8)


@classifiers
def test_grid_search_scores_the_labelled_rows_in_their_own_domain(kind, routing, shift, packed):
    X, y, domain = packed
    search = GridSearchCV(
        kind(),
        {"n_components": [1, 6]},
        cv=KFold(3, shuffle=True, random_state=0),
        error_score="raise",
    )
    search.fit(X, y, sample_domain=domain)
    assert search.best_params_ == {"n_components": 6}
    assert min(search.best_score_, search.score(*shift[2:])) > 0.9


@classifiers
@pytest.mark.parametrize("n_target", [75, 90])
def test_grid_search_accepts_a_separate_target(kind, shift, n_target):
    Xs, ys, Xt, yt = shift
    Xt, yt = np.resize(Xt, (n_target, 12)), np.resize(yt, n_target)
    search = GridSearchCV(kind(), {"n_components": [1, 6]}, cv=3, error_score="raise")
    search.fit(Xs, ys, X_target=Xt)
    assert search.score(Xt, yt) > 0.9


@classifiers
def test_classifiers_end_a_skada_pipeline(kind, skada, shift, packed):
    X, y, domain = packed
    pipeline = skada.make_da_pipeline(StandardScaler(), kind()).fit(
        X, y.copy(), sample_domain=domain
    )
    alone = kind().fit(X, y, sample_domain=domain)
    assert_array_equal(pipeline.predict(shift[2]), alone.predict(shift[2]))
    assert pipeline.score(*shift[2:], sample_domain=domain[90:]) > 0.9


@transformers
def test_transformers_feed_a_skada_pipeline(kind, skada, shift, packed):
    X, y, domain = packed
    pipeline = skada.make_da_pipeline(DomainScaler(), kind(), LogisticRegression())
    pipeline.fit(X, y.copy(), sample_domain=domain)
    scaled = DomainScaler().fit_transform(X, sample_domain=domain)
    Z = kind().fit_transform(scaled, sample_domain=domain)
    expected = LogisticRegression().fit(Z[:90], y[:90]).predict_proba(Z[90:])
    assert_allclose(pipeline.predict_proba(shift[2], sample_domain=domain[90:]), expected)


@classifiers
@pytest.mark.parametrize(
    "scorer",
    [
        "PredictionEntropyScorer",
        "SoftNeighborhoodDensity",
        "ImportanceWeightedScorer",
        "CircularValidation",
        "MixValScorer",
        "MaNoScorer",
        "DeepEmbeddedValidation",
    ],
)
def test_skada_scores_without_target_labels(kind, scorer, skada, packed):
    X, y, domain = packed
    model = skada.make_da_pipeline(kind())
    search = GridSearchCV(
        clone(model),
        {f"{kind.__name__.lower()}__n_components": [2, 6]},
        scoring=getattr(skada.metrics, scorer)(),
        cv=skada.model_selection.SourceTargetShuffleSplit(2, test_size=0.3, random_state=0),
        error_score="raise",
    ).fit(X, y.copy(), sample_domain=domain)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
