"""A chain of dense layers as a LiteRT model, written without TensorFlow."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Layer = tuple[Floats, Floats, str]

OPERATORS = {"dense": "FULLY_CONNECTED", "sigmoid": "LOGISTIC", "tanh": "TANH", "elu": "ELU"}
# The first that takes float inputs with a scale for the weights of each neuron.
DENSE_VERSION = 12


class Writer:
    def __init__(self) -> None:
        self.graph = schema.SubGraphT(tensors=[], operators=[])
        self.buffers = [schema.BufferT()]

    def value(self, rows: int, width: int) -> int:
        self.graph.tensors.append(schema.TensorT(shape=[rows, width]))
        return len(self.graph.tensors) - 1

    def constant(self, array: NDArray[Any], scales: Floats | None = None) -> int:
        tensor = schema.TensorT(shape=list(array.shape), buffer=len(self.buffers))
        if scales is not None:
            tensor.type = schema.TensorType.INT8
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=np.zeros(len(scales), np.int64)
            )
        self.buffers.append(schema.BufferT(data=np.frombuffer(array.tobytes(), np.uint8)))
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def apply(self, name: str, inputs: list[int], rows: int, width: int, **fields: Any) -> int:
        result = self.value(rows, width)
        code = list(OPERATORS).index(name)
        self.graph.operators.append(
            schema.OperatorT(opcodeIndex=code, inputs=inputs, outputs=[result], **fields)
        )
        return result

    def dense(self, value: int, rows: int, layer: Layer, in_int8: bool) -> int:
        weights, bias, activation = layer
        scales = np.abs(weights).max(axis=0) / np.float32(127) if in_int8 else None
        stored = weights if scales is None else np.round(weights / scales).astype(np.int8)
        options = schema.FullyConnectedOptionsT(asymmetricQuantizeInputs=in_int8)
        if activation == "relu":
            options.fusedActivationFunction = schema.ActivationFunctionType.RELU
        value = self.apply(
            "dense",
            [value, self.constant(stored.T, scales), self.constant(bias)],
            rows,
            len(bias),
            builtinOptionsType=schema.BuiltinOptions.FullyConnectedOptions,
            builtinOptions=options,
        )
        is_fused = activation in ("relu", "identity")
        return value if is_fused else self.apply(activation, [value], rows, len(bias))


def model_bytes(layers: list[Layer], rows: int, in_int8: bool) -> bytes:
    writer = Writer()
    value = writer.value(rows, len(layers[0][0]))
    writer.graph.inputs = [value]
    for layer in layers:
        value = writer.dense(value, rows, layer, in_int8)
    writer.graph.outputs = [value]
    codes = []
    for name, spelling in OPERATORS.items():
        code = getattr(schema.BuiltinOperator, spelling)
        version = DENSE_VERSION if name == "dense" else 1
        codes.append(
            schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code, version=version)
        )
    model = schema.ModelT(
        version=3, operatorCodes=codes, subgraphs=[writer.graph], buffers=writer.buffers
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
