"""Race derivatives on the standard networks, on one thread. It needs jax and casadi, and cc.

From Python the peer is jitted JAX, in the faster of its two modes. For one row from C it is the
code that CasADi generates. A lead is the peer's time over fwdprop's.
"""

import ctypes
import functools
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # JAX sizes its thread pools by this

import casadi  # noqa: E402
import fwdprop  # noqa: E402
import jax  # noqa: E402
import numpy as np  # noqa: E402

Layers = list[tuple[Any, Any, str]]
BENCH = Path(__file__).parents[1]
# Larger networks make code that takes minutes to compile.
MOST_GENERATED_WEIGHTS = 10_000


def seconds(*calls: Callable[[], Any]) -> list[float]:
    """The best of three rounds of each, or of as many as fit a second."""
    counts = []
    for call in calls:
        call()
        counts.append(max(1, int(0.004 / timeit.timeit(call, number=1))))
    timed = list(zip(calls, counts, strict=True))
    rounds: list[list[float]] = []
    end = time.monotonic() + 1
    while len(rounds) < 3 or time.monotonic() < end:
        rounds.append([timeit.timeit(call, number=n) / n for call, n in timed])
    return [min(times) for times in zip(*rounds, strict=True)]


def in_jax(layers: Layers, x: Any) -> Any:
    for weights, bias, activation in layers:
        x = getattr(jax.nn, activation)(x @ weights + bias)
    return x


def race(ours: Callable[..., Any], theirs: list[Any], *inputs: Any) -> tuple[float, float]:
    placed = jax.device_put(inputs)
    peers = [jax.jit(jax.vmap(each)) for each in theirs]
    expected = peers[0](*placed)
    assert np.linalg.norm(ours(*inputs) - expected) <= 1e-2 * np.linalg.norm(expected)
    calls = [functools.partial(lambda f: f(*placed).block_until_ready(), each) for each in peers]
    own, *others = seconds(lambda: ours(*inputs), *calls)
    return own, min(others) / own


def from_c(layers: Layers, net: fwdprop.Network) -> str:
    x = y = casadi.MX.sym("x", net.input_width)
    functions = {
        "identity": lambda z: z,
        "tanh": casadi.tanh,
        "relu": lambda z: casadi.fmax(z, 0),
        "sigmoid": lambda z: 1 / (1 + casadi.exp(-z)),
    }
    for weights, bias, activation in layers:
        y = functions[activation](casadi.DM(weights.T.astype(float)) @ y + bias.astype(float))
    function = casadi.Function("peer", [x], [y, casadi.jacobian(y, x)])
    with tempfile.TemporaryDirectory() as folder:
        generator = casadi.CodeGenerator("peer.c", {"casadi_real": "float"})
        generator.add(function)
        generator.generate(f"{folder}/")
        library, build = f"{folder}/loops.so", BENCH.parent / "build"
        sources = [f"{folder}/peer.c", f"{BENCH}/micro/derivative_loops.c"]
        flags = ["-O3", "-march=native", "-shared", "-fPIC", f"-I{BENCH.parent}/include"]
        links = [f"-L{build}", f"-Wl,-rpath,{build}", "-lfwdprop", "-lm"]
        subprocess.run(["cc", *flags, *sources, *links, "-o", library], check=True)
        loops = ctypes.CDLL(library)
    model = net.derive("jacobian", column_major=True).to_bytes()
    assert loops.prepare(model, len(model)) == 0
    own, other = seconds(lambda: loops.run_ours(1000), lambda: loops.run_theirs(1000))
    return f"{1e3 * own:.2f} us, lead {other / own:.1f}"


def report(name: str, layers: Layers, random: Any) -> list[float]:
    net = fwdprop.Network([fwdprop.Dense(*layer) for layer in layers], threads=1)
    function = functools.partial(in_jax, layers)
    # The slower mode of a wide network would take minutes.
    modes = [jax.jacrev, jax.jacfwd][: 1 if net.input_width > 500 else 2]
    leads = []
    for rows in (1, 30, 1000):
        x, v = (random.random((rows, n), np.float32) for n in (net.input_width, net.output_width))
        own, lead = race(net.jacobian, [mode(function) for mode in modes], x)
        forward, vjp = seconds(functools.partial(net, x), functools.partial(net.vjp, x, v))
        line = f"{name:8}{rows:5}{1e6 * own:13.2f}{lead:7.2f}{vjp / forward:14.2f}"
        if net.input_width < 100 and layers[0][2] != "relu":
            own, other = race(net.hessian, [jax.hessian(lambda x, v: v @ function(x))], x, v)
            line += f"{1e6 * own:12.2f}{other:7.2f}"
        print(line, flush=True)
        leads.append(lead)
    if net.parameter_count <= MOST_GENERATED_WEIGHTS:
        print(f"{name:8}from C: {from_c(layers, net)}")
    return leads


def main() -> None:
    random = np.random.default_rng(1)
    print("network  rows  Jacobian us   lead  VJP in passes  Hessian us   lead")
    leads = []
    for line in (BENCH / "standard_networks.txt").read_text().splitlines():
        name, hidden, last, widths = line.split()
        shapes = list(itertools.pairwise(map(int, widths.split("-"))))
        layers = [
            (
                np.float32(random.uniform(-1, 1, shape) * (6 / shape[0]) ** 0.5),
                np.float32(random.uniform(-0.1, 0.1, shape[1])),
                hidden if number < len(shapes) else last,
            )
            for number, shape in enumerate(shapes, 1)
        ]
        if name in sys.argv[1:] or not sys.argv[1:]:
            leads += report(name, layers, random)
    print(
        f"Jacobian: geometric mean {statistics.geometric_mean(leads):.2f}, worst {min(leads):.2f}"
    )


if __name__ == "__main__":
    main()
