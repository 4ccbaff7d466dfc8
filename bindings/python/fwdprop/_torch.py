"""PyTorch models as networks. An `nn.Sequential` is read module by module, with no exporter."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ._constants import rounded
from ._errors import ArgumentError, UnsupportedError
from ._layers import Activation, Dense, Elementwise, Layer, LayerNorm, builder_of, first_width
from ._network import Decision, Engine, Names, Network, Precision, load, network_of
from ._torch_export import export

_WAY_OUT = "pass example=, a sample input, to convert it through PyTorch's ONNX exporter"


def from_torch(
    model: Any,
    engine: Engine = "auto",
    threads: int | None = None,
    *,
    example: Any = None,
    outputs: Names = None,
    deterministic: bool = False,
    precision: Precision = "float32",
    feature_names: Names = None,
    labels: Iterable[Any] | None = None,
    decision: Decision | None = None,
) -> Network:
    """Convert a PyTorch module.

    Without `example`, it is an `nn.Sequential` of linear layers, activations and normalisations.
    The network computes what `model` does on (rows, features) input, or on more axes if `model`
    flattens them. Any other module, a subclass, a forward hook, or a Dropout or BatchNorm1d in
    training mode raises `UnsupportedError` with the module's name.

    Args:
        example: A tensor, or a tuple of them, to call `model` with. The module may then have its
            own `forward`, and goes through PyTorch's ONNX exporter, which needs onnxscript.
        outputs: With `example`, which results to compute, by default all. Their names are the keys
            or fields of what `forward` returns, or "output_0", "output_1" and so on for a tuple.
        deterministic: With `example`, as for `load`.
        engine, threads, precision, feature_names, labels, decision: As for `Network`.
    """
    if example is not None:
        file, every_output = export(model, example)
        return load(
            file,
            every_output if outputs is None else outputs,
            deterministic=deterministic,
            engine=engine,
            threads=threads,
            precision=precision,
            feature_names=feature_names,
            labels=labels,
            decision=decision,
        )
    if outputs is not None:
        raise ArgumentError("outputs is only for a model that is converted with example=")
    parts = list(_parts_of(model, "model"))
    _check_axes(parts)
    layers = [layer for part in parts for layer in part.layers]
    builder = builder_of(layers, origins=[part.origin for part in parts for _ in part.layers])
    return network_of(builder, engine, threads, precision, decision, labels, feature_names)


class _Part(NamedTuple):
    """A module that is no container."""

    origin: str
    kind: str
    module: Any
    layers: list[Layer]


class _Refusal(Exception):
    """Why a module can't be converted."""


def _parts_of(module: Any, path: str) -> Iterator[_Part]:
    name = type(module).__name__
    origin = f"{path} ({name})"
    try:
        _check_plain(module)
        if name != "Sequential":
            yield _Part(origin, name, module, _CONVERTERS[name](module))
            return
    except (_Refusal, UnsupportedError) as reason:
        raise UnsupportedError(f"can't convert {origin}: {reason}") from None
    # Unlike named_children(), iteration repeats a module that is used twice.
    for index, child in enumerate(module):
        yield from _parts_of(child, f"{path}[{index}]")


def _check_axes(parts: list[_Part]) -> None:
    """Before a Flatten, rows have axes that we can't see. A module that works along one of them is
    right only if that axis must be the whole row."""
    end = next((index for index, part in enumerate(parts) if part.kind == "Flatten"), 0)
    last_is_whole = any(part.kind in ("Linear", "LayerNorm") for part in parts[:end])
    flat_width = _first_width(parts[end:])
    for part in reversed(parts[:end]):
        is_right = True
        if part.kind in ("Softmax", "LogSoftmax"):
            is_right = last_is_whole and part.module.dim == -1
        elif (width := _first_width([part])) is not None:
            is_right = flat_width in (None, getattr(part.module, "out_features", width))
            flat_width = None
        if not is_right:
            raise UnsupportedError(
                f"can't convert {part.origin}: before Flatten, it works along an axis whose place "
                f"in the row is unknown; {_WAY_OUT}"
            )


def _first_width(parts: list[_Part]) -> int | None:
    return first_width(layer for part in parts for layer in part.layers)


def _check_plain(module: Any) -> None:
    kind = type(module)
    known = ("Sequential", *_CONVERTERS)
    if kind.__name__ not in known or not kind.__module__.startswith("torch.nn.modules."):
        base = next((base.__name__ for base in kind.__mro__[1:] if base.__name__ in known), None)
        what = f"a subclass of {base}, which may compute anything" if base else "not supported"
        raise _Refusal(f"it is {what}; {_WAY_OUT}")
    if "forward" in vars(module):
        raise _Refusal(f"its forward method was replaced; {_WAY_OUT}")
    shared = sys.modules["torch.nn.modules.module"]
    hooks = (module._forward_hooks, module._forward_pre_hooks)
    if any(hooks) or shared._global_forward_hooks or shared._global_forward_pre_hooks:
        raise _Refusal(f"it has forward hooks, which may change its result; {_WAY_OUT}")


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise _Refusal(reason)


def _on_cpu(tensor: Any) -> Any:
    return None if tensor is None else tensor.detach().cpu()


def _activation(name: str, *parameters: float) -> Activation:
    return Activation(":".join([name, *(str(float(value)) for value in parameters)]))


def _with_factor(name: str, factor: float) -> list[Layer]:
    return [_activation(name, rounded(np.array([factor]), "its factor").item())]


def _rescaled(name: str, factor: float) -> list[Layer]:
    """activation(factor * x) / factor"""
    if factor == 1:
        return [Activation(name)]
    return [Elementwise("mul", factor), Activation(name), Elementwise("mul", 1 / factor)]


def _dropout(module: Any) -> list[Layer]:
    _require(not module.training or module.p == 0, "it is in training mode; call model.eval()")
    return []


def _flatten(module: Any) -> list[Layer]:
    _require(
        (module.start_dim, module.end_dim) == (1, -1), "it must flatten all axes but the first"
    )
    return []


def _batch_norm(module: Any) -> list[Layer]:
    _require(not module.training, "it is in training mode; call model.eval()")
    _require(module.running_mean is not None, "it has no running statistics, so it mixes rows")
    scale = (_on_cpu(module.running_var).double() + module.eps).rsqrt()
    if module.weight is not None:
        scale = scale * _on_cpu(module.weight)
    steps = [("sub", module.running_mean), ("mul", scale), ("add", module.bias)]
    return [Elementwise(name, _on_cpu(values)) for name, values in steps if values is not None]


def _layer_norm(module: Any) -> list[Layer]:
    _require(len(module.normalized_shape) == 1, "it normalises over more than one axis")
    scale = [1.0] * module.normalized_shape[0] if module.weight is None else _on_cpu(module.weight)
    return [LayerNorm(scale, _on_cpu(module.bias), module.eps)]


def _over_columns(module: Any, name: str) -> list[Layer]:
    _require(module.dim in (1, -1, None), f"dim={module.dim} is not the axis of the features")
    return [Activation(name)]


def _softplus(module: Any) -> list[Layer]:
    # From 15 on, switching to the identity changes the result by less than a rounding.
    _require(module.threshold >= 15, f"threshold={module.threshold} makes a step in the function")
    return _rescaled("softplus", module.beta)


def _named(*names: str) -> Callable[[Any], list[Layer]]:
    return lambda _: [Activation(name) for name in names]


_CONVERTERS: dict[str, Callable[[Any], list[Layer]]] = {
    "Linear": lambda m: [Dense(_on_cpu(m.weight), _on_cpu(m.bias), transposed=True)],
    "BatchNorm1d": _batch_norm,
    "LayerNorm": _layer_norm,
    "Dropout": _dropout,
    "AlphaDropout": _dropout,
    "Flatten": _flatten,
    "Identity": _named(),
    "ReLU": _named("relu"),
    "ReLU6": _named("clip:0:6"),
    "Sigmoid": _named("sigmoid"),
    "LogSigmoid": _named("neg", "softplus", "neg"),
    "Tanh": _named("tanh"),
    "SELU": _named("selu"),
    "SiLU": _named("silu"),
    "Mish": _named("mish"),
    "Softsign": _named("softsign"),
    "Hardsigmoid": _named("hard_sigmoid"),
    "Hardswish": _named("hard_swish"),
    "LeakyReLU": lambda m: _with_factor("leaky_relu", m.negative_slope),
    "PReLU": lambda m: [Elementwise("prelu", _on_cpu(m.weight))],
    "ELU": lambda m: _with_factor("elu", m.alpha),
    "GELU": lambda m: [Activation("gelu_tanh" if m.approximate == "tanh" else "gelu")],
    "Hardtanh": lambda m: [_activation("clip", m.min_val, m.max_val)],
    "Softplus": _softplus,
    "Softmax": lambda m: _over_columns(m, "softmax"),
    "LogSoftmax": lambda m: _over_columns(m, "log_softmax"),
}
