"""Times each interface in one process, in turns, on the same arrays. Run by bench/interfaces."""

import ctypes
import functools
import itertools
import os
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import fwdprop
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Timer = Callable[[int], float]  # the seconds that this many calls take

ROUNDS = 25
ROUND_SECONDS = 0.001
LIBRARIES = {"C": "c.so", "C++": "cpp.so", "Rust": "rust.so"}
STATEMENTS = {
    "Python, net(x)": "net(x)",
    "Python, net(x, out)": "net(x, out)",
    "Python, float64": "net(doubles)",
}


def save_standard_network(name: str, path: Path) -> None:
    lines = (Path(__file__).parents[1] / "standard_networks.txt").read_text().splitlines()
    hidden, last, chain = {line.split()[0]: line.split()[1:] for line in lines}[name]
    shapes = list(itertools.pairwise(map(int, chain.split("-"))))
    activations = [hidden] * (len(shapes) - 1) + [last]
    rng = np.random.default_rng(0)
    fwdprop.Network(
        fwdprop.Dense(rng.normal(0, shape[0] ** -0.5, shape), rng.normal(0, 0.1, shape[1]), kind)
        for shape, kind in zip(shapes, activations, strict=True)
    ).save(path)


def time_native(library: ctypes.CDLL, net: int, x: Floats, y: Floats, calls: int) -> float:
    arguments = [
        ctypes.c_size_t(word) for word in (net, x.ctypes.data, len(x), y.ctypes.data, calls)
    ]
    start = time.perf_counter()
    library.loop_run(*arguments)
    return time.perf_counter() - start


def best_times(build: Path, model: Path, rows: int) -> dict[str, float]:
    net = fwdprop.load(model)
    x = np.random.default_rng(1).random((rows, net.input_width), np.float32)
    expected = net(x)
    out = np.empty_like(expected)

    timers: dict[str, Timer] = {}
    for name, file in LIBRARIES.items():
        library = ctypes.CDLL(str(build / file))
        library.loop_open.restype = ctypes.c_void_p
        timers[name] = functools.partial(
            time_native, library, library.loop_open(bytes(model)), x, out
        )
        out.fill(np.nan)
        timers[name](1)
        np.testing.assert_array_equal(out, expected)
    names = {"net": net, "x": x, "out": out, "doubles": x.astype(np.float64)}
    for name, statement in STATEMENTS.items():
        timers[name] = timeit.Timer(statement, globals=names).timeit

    calls = 1
    while timers["C"](calls) < ROUND_SECONDS:
        calls *= 2
    rounds = [[timer(calls) / calls for timer in timers.values()] for _ in range(ROUNDS)]
    return dict(zip(timers, np.min(rounds, axis=0), strict=True))


def main() -> None:
    build = Path(sys.argv[1])
    threads = os.environ.setdefault("FWDPROP_THREADS", "1")
    for name in sys.argv[2:] or ["xor", "tab"]:
        model = build / f"{name}.onnx"
        save_standard_network(name, model)
        one, million = (best_times(build, model, rows) for rows in (1, 1_000_000))
        title = f"{name}, {threads} thread(s)"
        print(f"\n{title:<22}{'1 row, ns':>11}{'over C':>8}{'1,000,000 rows, ms':>20}{'to C':>7}")
        for interface, seconds in one.items():
            small = f"{seconds * 1e9:11.1f}{(seconds - one['C']) * 1e9:+8.1f}"
            large = f"{million[interface] * 1e3:20.2f}{million[interface] / million['C']:6.2f}x"
            print(f"{interface:<22}{small}{large}")


if __name__ == "__main__":
    main()
