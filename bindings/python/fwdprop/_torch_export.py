"""A PyTorch module with its own `forward` as the bytes of an ONNX file."""

from __future__ import annotations

import contextlib
import logging
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from ._errors import ArgumentError, UnsupportedError


def export(model: Any, example: Any) -> tuple[bytes, list[str] | None]:
    """Return the file, and its outputs unless the loader's own choice is all that there is."""
    import torch

    tensors = example if isinstance(example, tuple) else (example,)
    if not tensors or not all(isinstance(tensor, torch.Tensor) for tensor in tensors):
        raise ArgumentError("example must be a tensor, or a tuple with one for each argument")
    for name, module in model.named_modules(prefix="model"):
        if module.training:
            raise _refusal(module, "it is in training mode; call model.eval()", name)

    # The exporter would take a tensor that is passed twice for one input.
    tensors = tuple(tensor.detach().clone() for tensor in tensors)
    shapes = torch.export.ShapesCollection()
    for tensor in tensors:
        axes = [axis for axis, size in enumerate(tensor.shape) if (size,) == tensors[0].shape[:1]]
        shapes[tensor] = dict.fromkeys(axes[:1], torch.export.Dim.AUTO)  # the batch, if it can be
    try:
        with _quietly(), _unvalidated(torch.distributions.Distribution):
            open_batch = shapes.dynamic_shapes(model, tensors)
            program = torch.onnx.export(
                model, tensors, dynamo=True, dynamic_shapes=open_batch, verbose=False
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise _refusal(model, f"PyTorch can't export it: {cause}") from error
    for name in program.exported_program.graph_signature.buffers_to_mutate.values():
        raise _refusal(model, f"it changes its buffer {name}; make that an input and an output")

    outputs = list(program.model.graph.outputs)
    structure = program.exported_program.call_spec.out_spec
    names = list(_names_in(structure.unflatten(range(structure.num_leaves)), ""))
    if len(set(names)) != len(outputs):
        raise _refusal(model, "it must return only tensors, in tuples, lists or dicts")
    _rename(program.model.graph, names)
    floats = sum(output.dtype.is_floating_point() for output in outputs)
    return program.model_proto.SerializeToString(), names if floats > 1 else None


def _refusal(module: Any, reason: str, path: str = "model") -> UnsupportedError:
    return UnsupportedError(f"can't convert {path} ({type(module).__name__}): {reason}")


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns and logs about its own insides, which our caller can do nothing about."""
    disabled = logging.root.manager.disable
    logging.disable(max(disabled, logging.WARNING))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(disabled)


@contextlib.contextmanager
def _unvalidated(distribution: Any) -> Iterator[None]:
    """A policy's distribution checks its arguments' values, which the exporter can't follow."""
    was_validated = distribution._validate_args
    distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        distribution.set_default_validate_args(was_validated)


def _names_in(result: Any, path: str) -> Iterator[str]:
    """A name for each tensor of what `forward` returns: its keys, fields or positions."""
    if hasattr(result, "_asdict"):
        result = result._asdict()
    if isinstance(result, Mapping):
        for key, part in result.items():
            yield from _names_in(part, f"{path}_{key}" if path else str(key))
    elif isinstance(result, (tuple, list)):
        for index, part in enumerate(result):
            yield from _names_in(part, f"{path or 'output'}_{index}")
    else:
        yield path or "output"


def _rename(graph: Any, names: list[str]) -> None:
    """Give the outputs these names, and other values that have one a prime."""
    inner = [output for node in graph for output in node.outputs]
    for value in [*graph.inputs, *graph.initializers.values(), *inner]:
        if value.name in names:
            value.name += "'"
    for output, name in zip(graph.outputs, names, strict=True):
        output.name = name
