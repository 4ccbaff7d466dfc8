"""The steps of a model, out of their pipelines and searches, with the names that errors give."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._errors import ArgumentError, Error, UnsupportedError

_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")


class Part(NamedTuple):
    """A step, and its place in the model as `get_params` spells it."""

    step: Any
    path: str

    @property
    def kind(self) -> str | None:
        """The name of one of scikit-learn's own classes; a subclass may compute anything."""
        kind = type(self.step)
        return kind.__name__ if kind.__module__.startswith("sklearn.") else None

    def path_to(self, name: str) -> str:
        return f"{self.path}__{name}" if self.path else name

    def check_fitted(self) -> None:
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        try:
            check_is_fitted(self.step)
        except NotFittedError:
            raise ArgumentError("it is not fitted") from None

    @contextlib.contextmanager
    def converting(self) -> Iterator[None]:
        """Name this step in any error."""
        try:
            yield
        except Error as error:
            name = type(self.step).__name__
            origin = f'step "{self.path}" ({name})' if self.path else name
            advice = ". skl2onnx may be able to export the model, for fwdprop.load"
            message = f"can't convert {origin}: {error}"
            raise type(error)(message + advice * isinstance(error, UnsupportedError)) from None


def parts_of(step: Any, path: str) -> Iterator[Part]:
    """The steps that `step` runs one after another."""
    part = Part(step, path)
    if part.kind == "Pipeline":
        for name, inner in step.steps:
            yield from parts_of(inner, part.path_to(name))
    elif part.kind == "FrozenEstimator":
        yield from parts_of(step.estimator, path)
    elif part.kind in _SEARCHES:
        with part.converting():
            if not hasattr(step, "best_estimator_"):
                raise ArgumentError("it is not fitted, or was fitted with refit=False")
        yield from parts_of(step.best_estimator_, part.path_to("estimator"))
    elif step is not None and step != "passthrough":
        yield part
