"""Run the tests that scikit-learn installs for its regressor on ours."""

import pytest
from sklearn.gaussian_process.tests import test_gpr

from kernfold import GPRegressor

# These match the wording of an error, or the hyperparameters of the default kernel.
OWN_WORDING = ("test_gpr_correct_error_message", "test_gpr_fit_error", "test_n_targets_error")

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
globals().update({name: test for name, test in vars(test_gpr).items() if name.startswith("test_")})


@pytest.fixture(autouse=True)
def swap_in_ours(monkeypatch, request):
    monkeypatch.setattr(test_gpr, "GaussianProcessRegressor", GPRegressor)
    if request.function.__name__ in OWN_WORDING:
        request.applymarker(
            pytest.mark.xfail(reason="our errors have their own wording", raises=AssertionError)
        )
    elif request.function.__name__ == "test_no_optimizer" and (
        "kernel" in request.fixturenames and request.getfixturevalue("kernel") is None
    ):
        request.applymarker(pytest.mark.xfail(reason="our default kernel suits the data's units"))
