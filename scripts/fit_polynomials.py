"""Derive the polynomial coefficients of src/kernels/elementwise/functions.h. Needs NumPy and SciPy.

Each is a weighted minimax fit, solved as a linear program. Coefficients are rounded to float32
one at a time, lowest degree first, and the rest are fitted again to make up for the rounding.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

Array = NDArray[np.float64]
ERROR_UNIT = 1e-7  # keeps the errors far above the solver's tolerances


def fit(name: str, x: Array, target: Array, weight: Array, powers: Sequence[int]) -> None:
    """Print the c that minimise max |weight * (sum(c[i] * x ** powers[i]) - target)|."""
    basis = np.stack([weight * x**power for power in powers], axis=1)
    residual = weight * target
    coefficients = []
    for first in range(len(powers)):
        free = basis[:, first:]
        start = np.linalg.lstsq(free, residual, rcond=None)[0]
        left = (residual - free @ start) / ERROR_UNIT
        q, r = np.linalg.qr(free)
        bound = -np.ones((len(x), 1))
        solution = optimize.linprog(
            c=[0] * free.shape[1] + [1],
            A_ub=np.block([[q, bound], [-q, bound]]),
            b_ub=np.concatenate([left, -left]),
            bounds=(None, None),
        )
        best = start + np.linalg.solve(r, solution.x[:-1]) * ERROR_UNIT
        coefficients.append(np.float32(best[0]))
        residual = residual - basis[:, first] * float(coefficients[-1])
    listed = ", ".join(f"{float(c):.9g}F" for c in coefficients)
    print(f"{name} = {{{listed}}}; error {np.abs(residual).max():.2g}")


def span(low: float, high: float) -> Array:
    return np.linspace(low, high, 2000, dtype=np.float64)


def main() -> None:
    r = span(-0.3467, 0.3467)
    fit("EXP", r, np.expm1(r), np.exp(-r), range(1, 6))
    r = span(-0.5, 0.5)
    fit("ROUGH_EXP2", r, np.exp2(r) - 1, np.exp2(-r), range(1, 4))
    r = span(1e-4, 0.3467)
    fit("SIGMOID", r, r / np.tanh(r / 2) - 2, r / 2, [2, 4])
    r = span(1e-4, 0.1734)
    fit("TANH", r, np.tanh(r) - r, 1 / np.tanh(r), [3, 5])
    for name, end, powers in [("LOG", 0.1716, [3, 5, 7]), ("LOG1P", 1 / 3, [3, 5, 7, 9])]:
        t = span(1e-4, end)
        fit(name, t, 2 * np.arctanh(t) - 2 * t, 1 / (2 * np.arctanh(t)), powers)
    a = span(1e-4, 4.2)
    fit("LOG_ERFC", a, np.log(special.erfc(a)), special.erfc(a) * (1 + a), range(1, 9))
    t = span(1e-4, 1)
    fit("ATAN", t, np.arctan(t) - t, 1 / np.arctan(t), range(3, 19, 2))
    r = span(1e-4, 1.58)
    fit("SIN", r, np.sin(r) - r, 1 / np.sin(r), [3, 5, 7, 9])


if __name__ == "__main__":
    main()
