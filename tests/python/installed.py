"""What scripts/test-wheel runs in an environment that holds only fwdprop and NumPy."""

import gc
import importlib.metadata
import os
import pickle
import subprocess
import sys
from pathlib import Path

import fwdprop
import numpy as np

package = Path(fwdprop.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
assert importlib.metadata.version("fwdprop") == fwdprop.__version__

xor = pickle.loads(pickle.dumps(fwdprop.load(sys.argv[1])))
np.testing.assert_allclose(xor([1, 1]), [0.5835], atol=1e-4)

# Before Python 3.12, None dies if it is returned without a reference.
gc.collect()
references = sys.getrefcount(None)
for _ in range(500):
    fwdprop.Network([fwdprop.Dense([[1.0]])]).save(os.devnull)
assert sys.getrefcount(None) > references - 100

# CFLAGS changed neither our results nor the process's subnormals.
sine = fwdprop.Network([fwdprop.Dense([[1.0]], activation="sin")])
np.testing.assert_allclose(sine([1]), [np.sin(1)], rtol=1e-6)
assert sys.float_info.min / 2 > 0

# Our OpenBLAS and NumPy's work in one process.
x, weights = np.random.default_rng(0).integers(0, 4, (2, 500, 500)).astype(np.float32)
np.testing.assert_array_equal(fwdprop.Network([fwdprop.Dense(weights)], "blas")(x), x @ weights)

symbols = ["nm", "--dynamic", "--defined-only", "--just-symbols", package / "_native.abi3.so"]
assert subprocess.check_output(symbols, text=True).split() == ["PyInit__native"]

if "self-contained" in sys.argv:
    mapped = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    for library in ("openblas", "protobuf-c", "jansson"):
        copies = [Path(path) for path in mapped if library in path]
        assert copies and all(path.is_relative_to(sys.prefix) for path in copies), copies

    files = importlib.metadata.files("fwdprop")
    licensed = {file.parts[2] for file in files if file.parts[1] == "licenses"}
    bundled = [file.name for file in files if file.parts[0] == "fwdprop.libs"]
    assert len(bundled) >= 3
    for name in bundled:
        assert any(name.startswith(f"lib{library}") for library in licensed), f"{name}: no licence"

versions = sys.version.split()[0], np.__version__, os.confstr("CS_GNU_LIBC_VERSION")
print("The {} install works on Python {}, NumPy {} and {}.".format(sys.argv[2], *versions))
