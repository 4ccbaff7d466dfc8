"""Write seeds for each fuzzer, all from the project's own files, into FOLDER/NAME."""

import gzip
import os
import shutil
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SUFFIXES = {"onnx": "onnx", "json": "json", "safetensors": "safetensors", "table": "csv"}
TABLES = [
    'a,1\n b,\n,True\n"a",NA\n,\nc,2\n',
    'Title\n\nid;x1;x2\n"a ""b""";1,5;2\nc;1,00E-03;-4\n',
    "# x1 x2\n1.0e+00 2.0e+00\n3 nan\n",
    "\ufeffsep=\t\r\nx2\tx1\t\r\n 1\t2\t\r\n\t\t\r\n",
]


def write_onnx_seeds(folder):
    """Keeps the small models that the ONNX tests load, which cover every operator."""
    import fwdprop
    import pytest

    load = fwdprop.load

    def load_and_keep(source, *arguments, **options):
        if isinstance(source, bytes) and len(source) < 4000:
            (folder / f"test{len(os.listdir(folder))}").write_bytes(source)
        return load(source, *arguments, **options)

    fwdprop.load = load_and_keep
    names = [
        "operators",
        "categories",
        "batches",
        "blocks",
        "labels",
        "outputs",
        "sklearn",
        "random",
    ]
    tests = [str(ROOT / f"tests/formats/onnx/test_onnx_{name}.py") for name in names]
    assert pytest.main(["--quiet", "--quiet", "--quiet", *tests]) == 0


def main(folder):
    for name in [*SUFFIXES, "npy"]:
        (folder / name).mkdir(parents=True)
    for name, suffix in SUFFIXES.items():
        for source in ("examples", "tests/formats/samples"):
            for path in (ROOT / source).glob(f"*.{suffix}"):
                shutil.copy(path, folder / name)
    for number, text in enumerate(TABLES):
        (folder / "table" / f"typed{number}").write_bytes(text.encode())
        (folder / "table" / f"packed{number}").write_bytes(gzip.compress(text.encode(), 0, mtime=0))
    for number, kind in enumerate(["<f4", ">f8", "<i2", "u1", "<i8"]):
        table = np.arange(6).reshape(3, 2).astype(kind)
        np.save(folder / "npy" / f"rows{number}", table)
        np.save(folder / "npy" / f"columns{number}", table.T)
    for path in list((folder / "npy").glob("*0.npy")):
        path.with_suffix(".gz").write_bytes(gzip.compress(path.read_bytes(), 0, mtime=0))
    write_onnx_seeds(folder / "onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
