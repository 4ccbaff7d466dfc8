"""Writes typed.onnx, which the C++ and Rust tests run on tables."""

from pathlib import Path

import onnx
import onnx.parser

TEXT = """
<ir_version: 8, opset_import: ["" : 17, "ai.onnx.ml" : 3], metadata_props: ["units": "seconds"]>
typed (double[N, 1] time, string[N, 1] colour) => (float[N, 2] y, float[N, 2] noisy)
<double[1] start = {1073741824}> {
    elapsed = Sub(time, start)
    narrow = Cast<to = 1>(elapsed)
    code = ai.onnx.ml.LabelEncoder<
        keys_strings = ["red", "blue"], values_floats = [1.0, 2.0], default_float = -1.0>(colour)
    y = Concat<axis = 1>(narrow, code)
    noise = RandomNormalLike(y)
    noisy = Add(y, noise)
}
"""

onnx.save(onnx.parser.parse_model(TEXT), Path(__file__).with_name("typed.onnx"))
