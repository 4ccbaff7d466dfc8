"""Writes the ONNX model that test_module.f90 loads."""

import sys

import onnx
import onnx.parser

TEXT = """
<ir_version: 8, opset_import: ["" : 17], metadata_props: ["units": "K/s", "empty": ""]>
model (float[N, 2] x) => (float[N, 3] y, float[N, 3] linear, float[N, 3] noisy)
<float[2, 3] w = {0.5, -1, 0.25, 2, 0.75, -0.5}> {
    linear = MatMul(x, w)
    y = Tanh(linear)
    noise = RandomNormalLike(y)
    noisy = Add(y, noise)
}
"""

onnx.save(onnx.parser.parse_model(TEXT), sys.argv[1])
