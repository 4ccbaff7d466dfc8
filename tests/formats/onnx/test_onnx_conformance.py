"""ONNX's own test cases, read where Debian's libonnx-testdata installs them.

A case's first input, whole, is one row; its other inputs become initializers. A case either
passes or is refused, and conformance.txt lists those that pass. After adding an operator, rewrite
the list by running this file with FWDPROP_TEST_UPDATE=1.
"""

import os
import re
from pathlib import Path

import fwdprop
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_graphs import ENGINES, load

DATA = Path("/usr/share/libonnx-testdata/data")
PASSING = Path(__file__).with_name("conformance.txt")
# Old releases store bfloat16 as integers, and 1.17 wraps an int8 product that has to saturate.
FAULTY = re.compile("BFLOAT16|qlinearmatmul_.D_int8")


def read_arrays(folder, side, count):
    paths = [folder / "test_data_set_0" / f"{side}_{i}.pb" for i in range(count)]
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def read_case(folder):
    """Returns None for a case that does not map a tensor to numbers with standard operators."""
    model = onnx.load(folder / "model.onnx")
    graph = model.graph
    stored = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in stored]
    is_tensors = all(value.type.HasField("tensor_type") for value in [*inputs, *graph.output])
    is_standard = all(node.domain == "" for node in graph.node)
    if not inputs or not is_tensors or not is_standard or FAULTY.search(folder.name):
        return None
    x, *others = read_arrays(folder, "input", len(inputs))
    for value, array in zip(inputs[1:], others, strict=True):
        graph.initializer.append(numpy_helper.from_array(array, value.name))
    graph.initializer.append(numpy_helper.from_array(np.array(x.shape, np.int64), "row_shape"))
    graph.node.insert(0, helper.make_node("Reshape", ["row", "row_shape"], [inputs[0].name]))
    kind = inputs[0].type.tensor_type.elem_type
    inputs[0].CopyFrom(helper.make_tensor_value_info("row", kind, [x.size]))
    return model, x, read_arrays(folder, "output", len(graph.output))


def matches(net, model, x, expected):
    is_half = any(
        value.type.tensor_type.elem_type == TensorProto.FLOAT16 for value in model.graph.output
    )
    row = x.ravel() if x.dtype == object else x.astype(np.float32).ravel()
    is_label = model.graph.node[-1].op_type in ("ArgMax", "ArgMin")
    y = np.ravel(net.predict(row) if is_label else net(row))
    wanted = np.concatenate([array.astype(np.float64).ravel() for array in expected])
    tolerance = 1e-3 if is_half else 2e-5
    return y.shape == wanted.shape and np.allclose(y, wanted, tolerance, tolerance, equal_nan=True)


@pytest.mark.skipif(not DATA.is_dir(), reason="libonnx-testdata is not installed")
def test_the_listed_cases_pass_and_the_others_are_refused():
    folders = {
        str(path.parent.relative_to(DATA)): path.parent for path in DATA.glob("*/*/model.onnx")
    }
    passed, wrong = [], []
    for name, folder in sorted(folders.items()):
        case = read_case(folder)
        if case is None:
            continue
        model, x, expected = case
        outputs = [value.name for value in model.graph.output]
        try:
            nets = [load(model, outputs=outputs, engine=engine) for engine in ENGINES]
        except fwdprop.Error:
            continue
        (passed if all(matches(net, model, x, expected) for net in nets) else wrong).append(name)
    assert wrong == []
    if os.environ.get("FWDPROP_TEST_UPDATE"):
        PASSING.write_text("".join(f"{name}\n" for name in passed))
    # Other releases of the package have other cases.
    assert set(PASSING.read_text().split()) & set(folders) <= set(passed)
    assert len(passed) > 400
