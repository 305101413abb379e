"""piqp on the landmark programme."""

import numpy as np
import piqp


def piqp_weights(A, g, E, masses, tolerance=None):
    solver = piqp.DenseSolver()
    if tolerance:  # An interior-point method shows the support only once its gap is tiny.
        solver.settings.eps_duality_gap_abs = solver.settings.eps_duality_gap_rel = tolerance
    solver.setup(
        np.asfortranarray(2 * A), -2 * g, np.asfortranarray(E), masses, x_l=np.zeros(len(g))
    )
    solver.solve()
    return solver.result.x.copy()


def supported_weights(A, g, E, masses):
    spread = 1 - A.mean()
    return piqp_weights((A - 1) / spread + 1, (g - 1) / spread + 1, E, masses, 1e-12)
