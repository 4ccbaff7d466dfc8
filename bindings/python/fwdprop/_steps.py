"""What a network shows of its inside: its steps, and their values in a traced call."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ._arrays import Floats


class Step(NamedTuple):
    """One step of a network: Z comes from earlier values, then A = activation(Z)."""

    kind: str
    """"dense", "grouped_dense", "lookup", "activation", "layer_norm", "mul", "concat", ..."""
    activation: str
    width: int
    sources: tuple[int, ...]
    """The values that it reads: 0 is the input, and i + 1 is the A of `steps[i]`."""
    weights: Floats | None
    """The read-only (inputs, outputs) weights of a "dense" step, and None for other kinds."""
    bias: Floats | None
    precision: str = "float32"
    """Small layers stay "float32", and those of a quantised file are integers unasked."""

    def __repr__(self) -> str:
        size = self.width if self.weights is None else "{} -> {}".format(*self.weights.shape)
        activation = "" if self.activation == "identity" else f", {self.activation}"
        precision = "" if self.precision == "float32" else f", {self.precision}"
        return f"{self.kind}({size}{activation}{precision})"


class Stage(NamedTuple):
    """A step's result before (`z`) and after (`a`) its activation."""

    step: Step
    z: Floats
    a: Floats


class Trace(tuple[Stage, ...]):
    """A `Stage` for each step. Printing it shows every shape and value."""

    __slots__ = ()

    @property
    def output(self) -> Floats:
        """The network's output."""
        return self[-1].a

    def __repr__(self) -> str:
        lines = []
        for number, stage in enumerate(self, 1):
            lines.append(f"step {number}: {stage.step!r}")
            for name, values in (("Z", stage.z), ("A", stage.a)):
                head = f"  {name}{number} {values.shape} "
                lines.append(
                    head + np.array2string(values, precision=4, suppress_small=True, prefix=head)
                )
        return "\n".join(lines)
