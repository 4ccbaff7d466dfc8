"""Race fwdprop against ONNX Runtime, OpenVINO, PyTorch and NumPy. bench/race/from-python runs this.

Times are microseconds a call. All get the same float32 weights and input, and the same threads.
"""

import argparse
import csv
import math
import statistics
import time
import timeit
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import fwdprop
import numpy as np
from cases import model_cases, random_cases, standard_cases
from peers import PEERS, Case, Runner, versions

ROUNDS = 5
ROUND_SECONDS = 0.01
NAP_SECONDS = 0.004
# A way of calling that is this far behind its library's best is not timed again.
HOPELESS = 2.0


@dataclass
class Entry:
    library: str
    runner: Runner
    seconds: float = math.inf


def wait_until_quiet() -> None:
    """Some libraries' threads spin long after a call, and would take a core from the next one."""
    quiet = 0
    for _ in range(200):
        before = time.process_time()
        time.sleep(NAP_SECONDS)
        quiet = quiet + 1 if time.process_time() - before < NAP_SECONDS / 10 else 0
        if quiet == 2:
            return


def time_round(runner: Runner) -> float:
    """The shorter runs that find the count of calls also warm the caches and wake the threads."""
    timer = timeit.Timer(runner.statement, globals=runner.names)
    calls = 1
    with runner.context():
        while timer.timeit(calls) < ROUND_SECONDS / 4:
            calls *= 2
        calls = 1 if calls == 1 else 2 * calls
        return timer.timeit(calls) / calls


def entries_for(case: Case, threads: int) -> Iterator[Entry]:
    """With several threads allowed, a peer runs on those or on one, whichever is faster."""
    net = fwdprop.load(case.path, outputs=case.outputs, threads=threads)
    yield Entry("fwdprop", Runner("net(x)", {"net": net, "x": case.x}))
    expected = net(case.x)
    tolerance = 1e-4 * max(1, np.abs(expected).max())
    for library, runners in PEERS.items():
        for peer_threads in sorted({1, threads}):
            for runner in runners(case, peer_threads):
                error = np.abs(runner.result().reshape(expected.shape) - expected).max()
                if not error <= tolerance:
                    raise SystemExit(f"{case.name}: {library} differs by {error}")
                yield Entry(library, runner)


def race(case: Case, threads: int) -> dict[str, float]:
    entries = list(entries_for(case, threads))
    best = dict.fromkeys(["fwdprop", *PEERS], math.inf)
    for round_number in range(ROUNDS):
        for entry in entries:
            fastest_peer = min(best[library] for library in PEERS)
            is_peer = entry.library != "fwdprop"
            if round_number < 2 or not is_peer or entry.seconds < HOPELESS * fastest_peer:
                wait_until_quiet()
                entry.seconds = min(entry.seconds, time_round(entry.runner))
                best[entry.library] = min(best[entry.library], entry.seconds)
    return best


def counts(text: str) -> list[int]:
    return [int(float(count)) for count in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", help="standard networks; the default is all")
    parser.add_argument("--rows", type=counts, help="such as 1,64,4e6; the default is the grid")
    parser.add_argument("--threads", type=counts, default=[1, 2])
    parser.add_argument("--models", type=Path, help="race each model.onnx below this folder")
    parser.add_argument("--random", type=int, metavar="N", help="race N random networks")
    parser.add_argument("--csv", type=Path)
    return parser.parse_args()


def chosen_cases(arguments: argparse.Namespace) -> Iterator[Case]:
    if arguments.models:
        return model_cases(arguments.models, arguments.rows or [1, 25, 3001])
    if arguments.random:
        return random_cases(arguments.random, arguments.rows or [2, 7, 25, 100, 3001])
    return standard_cases(arguments.networks, arguments.rows)


def main() -> None:
    arguments = parse_arguments()
    print(versions(), "\n")
    libraries = "".join(f"{library:>13}" for library in ["fwdprop", *PEERS])
    print(f"{'rows':>8}{'threads':>8}{libraries}{'lead':>8}  network")
    records: list[tuple[object, ...]] = [("network", "rows", "threads", "library", "microseconds")]
    for threads in arguments.threads:
        leads = []
        for case in chosen_cases(arguments):
            seconds = race(case, threads)
            leads.append(min(seconds[library] for library in PEERS) / seconds["fwdprop"])
            times = "".join(f"{1e6 * value:13.3f}" for value in seconds.values())
            print(f"{len(case.x):8}{threads:8}{times}{leads[-1]:8.2f}  {case.name}", flush=True)
            records += [(case.name, len(case.x), threads, k, 1e6 * v) for k, v in seconds.items()]
        mean = statistics.geometric_mean(leads)
        print(f"{threads} thread(s): geometric mean {mean:.2f}, worst {min(leads):.2f}\n")
    if arguments.csv:
        with arguments.csv.open("w", newline="") as file:
            csv.writer(file).writerows(records)


if __name__ == "__main__":
    main()
