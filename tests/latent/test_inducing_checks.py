import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernfold import GPLVM, BayesianGPLVM


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [
        BayesianGPLVM(max_iter=15),
        BayesianGPLVM(2, batch_size=8, max_iter=3),
        GPLVM(n_inducing=5, max_iter=10),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)
