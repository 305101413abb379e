import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernfold import (
    AlignmentClassifier,
    DomainScaler,
    GeodesicFlowKernel,
    GFKClassifier,
    LandmarkClassifier,
    SampledGeodesicFlow,
)


# scikit-learn's checks never name a target.
@pytest.mark.filterwarnings("ignore::kernfold.adaptation.NoTargetWarning")
@parametrize_with_checks(
    [
        DomainScaler(),
        DomainScaler(with_mean=False),
        GeodesicFlowKernel(),
        GeodesicFlowKernel(source_subspace="pls"),
        SampledGeodesicFlow(),
        GFKClassifier(),
        LandmarkClassifier(),
        AlignmentClassifier(),
    ]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)
