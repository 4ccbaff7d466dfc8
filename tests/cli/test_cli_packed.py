"""Compressed input."""

import gzip
import io
import select
import zlib

import numpy as np
import pytest

TABLE = "".join(f"{i},{-i}\n" for i in range(1, 60_000)).encode()
PACKED = gzip.compress(TABLE, 1, mtime=0)


def run(tool, method, data, piped, *options):
    (tool.folder / "in").write_bytes(data)
    return method("run", tool.identity(2), "-" if piped else "in", *options, data=data * piped)


@pytest.mark.parametrize("piped", [False, True])
def test_members_follow_one_another(tool, piped):
    data = gzip.compress(b"a,b\n5,") + gzip.compress(b"") + gzip.compress(b"6\n") + PACKED
    assert run(tool, tool.output, data, piped) == "5,6\n" + TABLE.decode()


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("order", "CF")
def test_arrays(tool, order, piped):
    x = np.random.default_rng(0).normal(size=(50_000, 2)).astype("f4", order=order)
    np.save(stream := io.BytesIO(), x)
    run(tool, tool.output, gzip.compress(stream.getvalue(), 1), piped, "-o", "y.npy")
    assert np.array_equal(np.load(tool.folder / "y.npy"), x)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    "data, message",
    [
        (PACKED[:-1], "gzip data is cut short"),
        (PACKED[:1], "gzip data is cut short"),
        (PACKED[:-8] + bytes(8), "gzip data is damaged"),
        (PACKED + b"more", "gzip data is damaged"),
        (b"PAR1\x15\x04\x15\x10", "Parquet file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses(tool, data, message, piped):
    assert message in run(tool, tool.error, data, piped)


def test_a_header_may_start_as_parquet_does(tool):
    assert tool.output("run", tool.identity(2), data="PAR1,PAR2\n1,2\n") == "1,2\n"


def test_a_pipe_gets_each_answer_before_the_next_row(tool):
    packer = zlib.compressobj(wbits=31)
    with tool.start("run", tool.identity(1), bufsize=0) as process:
        for row in [b"5\n", b"6.5\n"]:
            process.stdin.write(packer.compress(row) + packer.flush(zlib.Z_SYNC_FLUSH))
            assert select.select([process.stdout], [], [], 30)[0]
            assert process.stdout.readline() == row
        process.stdin.write(packer.flush())
    assert process.returncode == 0
