"""Each peer's ordinary ways of being called from Python. The race keeps the fastest."""

import functools
import logging
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ai_edge_litert
import fwdprop
import numpy as np
import onnxruntime
import openvino
import threadpoolctl
import torch
from ai_edge_litert.interpreter import Interpreter
from fwdprop._network import Precision
from litert import Floats, Layer, model_bytes
from numpy.typing import NDArray
from onnxruntime import quantization


@dataclass
class Case:
    name: str
    path: Path
    x: NDArray[Any]
    # Only a plain chain has these, and so a NumPy, a PyTorch and a LiteRT version.
    layers: list[Layer] = field(default_factory=list)
    outputs: list[str] | None = None


@dataclass
class Runner:
    """A statement, so that no wrapper function is timed."""

    statement: str
    names: dict[str, Any]
    # An expression for the outputs, in which _ is the statement's value.
    outputs: str = "_"
    context: Callable[[], AbstractContextManager[Any]] = nullcontext

    def result(self) -> Floats:
        with self.context():
            value = eval(self.statement, self.names)
            return np.asarray(eval(self.outputs, {**self.names, "_": value}))


def is_clean(x: NDArray[Any]) -> bool:
    return x.dtype == np.float32 and x.flags.c_contiguous


def onnxruntime_runners(case: Case, threads: int, in_int8: bool = False) -> Iterator[Runner]:
    path = case.path.with_name("int8.onnx") if in_int8 else case.path
    if in_int8:
        logging.disable(logging.WARNING)
        quantization.quantize_dynamic(case.path, path, per_channel=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    source, target = session.get_inputs()[0].name, session.get_outputs()[0].name
    names = {"session": session, "x": case.x, "np": np, "wanted": [target]}
    # It takes any strides, but no other type.
    x = "x" if case.x.dtype == np.float32 else "x.astype(np.float32)"
    runner = Runner(f"session.run(wanted, {{{source!r}: {x}}})", names, "_[0]")
    yield runner
    if is_clean(case.x):
        y = np.empty_like(runner.result())
        binding = session.io_binding()
        binding.bind_cpu_input(source, case.x)
        binding.bind_ortvalue_output(target, onnxruntime.OrtValue.ortvalue_from_numpy(y))
        yield Runner("session.run_with_iobinding(io)", {**names, "io": binding, "y": y}, "y")


def litert_runners(case: Case, threads: int, in_int8: bool = False) -> Iterator[Runner]:
    if not case.layers:
        return
    content = model_bytes(case.layers, len(case.x), in_int8)
    lite = Interpreter(model_content=content, num_threads=threads)
    lite.allocate_tensors()
    source, target = lite.get_input_details()[0]["index"], lite.get_output_details()[0]["index"]
    statement = f"lite.set_tensor({source}, x), lite.invoke(), lite.get_tensor({target})"
    yield Runner(statement, {"lite": lite, "x": case.x}, "_[2]")


@functools.cache
def openvino_core() -> Any:
    return openvino.Core()


def openvino_compiles(case: Case, settings: dict[str, Any]) -> bool:
    """Tried in a process of its own, since OpenVINO crashes on some valid models."""
    script = (
        f"import openvino; core = openvino.Core(); model = core.read_model({str(case.path)!r}); "
        f"model.reshape({list(case.x.shape)}); core.compile_model(model, 'CPU', {settings})"
    )
    return subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def openvino_runners(case: Case, threads: int, in_float32: bool = True) -> Iterator[Runner]:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,  # it would pin this thread for the other libraries too
    }
    if in_float32:
        settings["INFERENCE_PRECISION_HINT"] = "f32"
    if not case.layers and not openvino_compiles(case, settings):
        print(f"OpenVINO can't compile {case.name} for {len(case.x)} rows")
        return
    model = openvino_core().read_model(case.path)
    model.reshape(list(case.x.shape))
    compiled = openvino_core().compile_model(model, "CPU", settings)
    names = {"request": compiled.create_infer_request(), "x": case.x}
    yield Runner("request.infer(x, share_inputs=True, share_outputs=True)", names, "_[0]")
    if is_clean(case.x):
        request = compiled.create_infer_request()
        request.set_input_tensor(openvino.Tensor(case.x, shared_memory=True))
        yield Runner("request.infer(share_outputs=True)", {"request": request}, "_[0]")


def torch_runners(case: Case, threads: int) -> Iterator[Runner]:
    if not case.layers:
        return
    nn = torch.nn
    activations = {"sigmoid": nn.Sigmoid, "tanh": nn.Tanh}
    in_place = {"relu": nn.ReLU, "elu": nn.ELU}
    model = nn.Sequential()
    for weights, bias, activation in case.layers:
        linear = nn.Linear(*weights.shape)
        linear.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(bias)})
        model.append(linear)
        if activation in activations:
            model.append(activations[activation]())
        elif activation != "identity":
            model.append(in_place[activation](inplace=True))

    @contextmanager
    def context() -> Iterator[None]:
        torch.set_num_threads(threads)
        with torch.inference_mode():
            yield

    x = torch.from_numpy(case.x)
    traced = torch.jit.freeze(torch.jit.trace(model.eval(), x[:1]))
    for way in (model, traced):
        yield Runner("model(x)", {"model": way, "x": x}, context=context)


@functools.cache
def blas_controller() -> Any:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


def numpy_forward(layers: list[Layer], x: NDArray[Any]) -> NDArray[Any]:
    for weights, bias, activation in layers:
        x = np.dot(x, weights)
        x += bias
        if activation == "relu":
            np.maximum(x, 0, out=x)
        elif activation == "tanh":
            np.tanh(x, out=x)
        elif activation == "sigmoid":
            np.exp(np.negative(x, out=x), out=x)
            x += 1
            np.reciprocal(x, out=x)
        elif activation == "elu":
            np.maximum(x, np.exp(np.minimum(x, 0)) - 1, out=x)
    return x


def numpy_runners(case: Case, threads: int) -> Iterator[Runner]:
    if case.layers:
        names = {"forward": numpy_forward, "layers": case.layers, "x": case.x}
        limit = functools.partial(blas_controller().limit, limits=threads)
        yield Runner("forward(layers, x)", names, context=limit)


PRECISIONS: tuple[Precision, ...] = ("float32", "int16", "int8")
# Each peer races the given precision of fwdprop's, and the coarser ones.
PEERS: dict[str, tuple[str, Callable[[Case, int], Iterator[Runner]]]] = {
    "onnxruntime": ("float32", onnxruntime_runners),
    "litert": ("float32", litert_runners),
    "openvino": ("float32", openvino_runners),
    "torch": ("float32", torch_runners),
    "numpy": ("float32", numpy_runners),
    # bfloat16, on a CPU that has it
    "openvino default": ("int16", functools.partial(openvino_runners, in_float32=False)),
    "onnxruntime int8": ("int8", functools.partial(onnxruntime_runners, in_int8=True)),
    "litert int8": ("int8", functools.partial(litert_runners, in_int8=True)),
}


def rivals(precision: str) -> list[str]:
    allowed = PRECISIONS[: PRECISIONS.index(precision) + 1]
    return [library for library, (finest, _) in PEERS.items() if finest in allowed]


def versions() -> str:
    modules = [fwdprop, onnxruntime, ai_edge_litert, openvino, torch, np]
    blas = [f"{i['internal_api']} {i.get('architecture', '')}" for i in blas_controller().info()]
    return ", ".join([*(f"{m.__name__} {m.__version__}" for m in modules), *blas])
