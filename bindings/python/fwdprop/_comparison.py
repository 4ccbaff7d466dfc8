"""What `Network.compare` returns."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ._errors import ArgumentError


class Trial(NamedTuple):
    """A precision against float32."""

    rows: int
    seconds: float
    worst_error: float
    rms_error: float
    """Relative to the outputs' own root mean square."""
    changed_classes: float | None
    """The share of rows whose class differs, or None if the network is no classifier."""


class Comparison(dict[str, Trial]):
    """A `Trial` for each precision. It prints as a table."""

    def __repr__(self) -> str:
        lines = ["precision    seconds  worst error  RMS error  changed classes"]
        for name, (_, seconds, worst, rms, changed) in self.items():
            share = "-" if changed is None else f"{changed:.2%}"
            lines.append(f"{name:9}{seconds:11.3g}{worst:13.2g}{rms:11.2g}{share:>17}")
        return "\n".join(lines)


def trial_of(pieces: list[tuple[int, float, float, float, float]]) -> Trial:
    """Join what the library found for each piece of a table, weighing those by their rows."""
    if not pieces:
        raise ArgumentError("there are no rows to compare")
    rows, seconds, worst, rms, changed = np.array(pieces).T
    share = float(np.average(changed, weights=rows))
    return Trial(
        int(rows.sum()),
        float(seconds.sum()),
        float(worst.max()),
        math.sqrt(np.average(rms**2, weights=rows)),
        None if math.isnan(share) else share,
    )
