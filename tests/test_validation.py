"""The quick path for new rows accepts, converts and refuses exactly as scikit-learn's checks do."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import validate_data

from kernfold._validation import new_rows

X = np.arange(6.0).reshape(3, 2)
FRAME = pd.DataFrame(X, columns=["a", "b"])
TABLES = [
    *(X.astype(kind) for kind in (float, "f4", ">f8", "u1", bool, complex, object, str)),
    *(np.add(X, [0, bad]) for bad in (np.nan, np.inf)),
    *(X[0], X[:0], X[:, :1], X[np.newaxis], X.tolist(), np.ma.array(X), X.view(np.matrix)),
    *(FRAME, FRAME[:0], FRAME[["b", "a"]], FRAME[["a"]], pd.DataFrame(X), FRAME.astype("f4")),
    *(FRAME.astype({"a": kind}) for kind in (int, bool, "Int64", "category", str)),
    FRAME.astype("Float64").mask(FRAME > 4),
]


def outcome(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            rows = call()
        except (TypeError, ValueError) as error:
            return str(error)
    return type(rows), rows.dtype, rows, [warning.category for warning in caught]


@pytest.mark.parametrize("allow_nan", [False, True])
@pytest.mark.parametrize("training", [X, FRAME], ids=["array", "frame"])
def test_new_rows_agree_with_validate_data(training, allow_nan):
    model = StandardScaler().fit(training)
    checks = {"dtype": np.float64, "ensure_all_finite": "allow-nan" if allow_nan else True}
    for table in TABLES:
        assert_equal(
            outcome(lambda table=table: new_rows(model, table, allow_nan)),
            outcome(lambda table=table: validate_data(model, table, reset=False, **checks)),
        )
