"""Pipelines that others exported from data frames, run where they lie beside the checkout."""

import json
from pathlib import Path

import fwdprop
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from optional import pl

MODELS = Path(__file__).resolve().parents[3] / "shared" / "models"
FOLDERS = [*sorted(MODELS.glob("tables/*")), *MODELS.glob("public_blocks/addmo_frame")]


def holders(frame):
    texts = [name for name in frame if frame[name].dtype.kind == "O"]
    yield from (frame, frame.convert_dtypes(), frame.astype(dict.fromkeys(texts, "category")))
    yield from (
        pa.table(frame),
        frame.to_records(),
        frame.to_dict("list"),
        frame.to_dict("records"),
    )
    if pl:
        yield pl.from_pandas(frame)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_matches_with_shuffled_columns_before_and_after_saving(folder, rng):
    case = json.loads((folder / "case.json").read_text())
    expected = np.load(folder / "expected.npy")
    loaded = fwdprop.load(folder / "model.onnx")
    if (folder / "input.csv").exists():
        frame = pd.read_csv(folder / "input.csv")
    else:
        frame = pd.DataFrame(np.load(folder / "input.npy"), columns=list(loaded.inputs))
    for net in (loaded, fwdprop.load(loaded.to_bytes())):
        for columns in (frame.columns[::-1], rng.permutation(frame.columns)):
            for table in holders(frame[columns]):
                assert_allclose(net(table), expected, rtol=1e-4, atol=1e-5)
                if "labels" in case:
                    assert net.predict(table).tolist() == case["labels"]
