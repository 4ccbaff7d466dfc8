"""Race fwdprop against other libraries. bench/race/from-python runs this.

Each cell is microseconds a call, and then the relative RMS error. All get the same float32 weights
and input, and the same threads. A lead is the time of a precision's fastest rival over fwdprop's.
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
from cases import chain_cases, model_cases, named_chains, random_cases, random_chains
from peers import PEERS, PRECISIONS, Case, Runner, numpy_forward, rivals, versions

ROUNDS = 5
ROUND_SECONDS = 0.01
NAP_SECONDS = 0.004
# A way of calling that is this far behind the best of its kind is not timed again.
HOPELESS = 2.0
CHECKED_ROWS = 1024


@dataclass
class Entry:
    library: str
    runner: Runner
    error: float = math.nan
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
    for precision in PRECISIONS:
        net = fwdprop.load(case.path, outputs=case.outputs, threads=threads, precision=precision)
        yield Entry(precision, Runner("net(x)", {"net": net, "x": case.x}))
    for library, (_, runners) in PEERS.items():
        for peer_threads in sorted({1, threads}):
            yield from (Entry(library, runner) for runner in runners(case, peer_threads))


def find_errors(case: Case, entries: list[Entry]) -> None:
    """Against double precision for a chain, and else against fwdprop's float32."""
    exact = entries[0].runner.result()[:CHECKED_ROWS]
    if case.layers:
        exact = numpy_forward(case.layers, case.x[:CHECKED_ROWS].astype(np.float64))
    for entry in entries:
        result = entry.runner.result().reshape(len(case.x), -1)[:CHECKED_ROWS]
        entry.error = float(np.linalg.norm(result - exact) / np.linalg.norm(exact))
        is_near = np.abs(result - exact).max() <= 1e-4 * max(1, np.abs(exact).max())
        if not is_near and entry.library in ("float32", *rivals("float32")):
            raise SystemExit(f"{case.name}: {entry.library} has an error of {entry.error}")


def fastest(entries: list[Entry], libraries: list[str]) -> Entry:
    among = [entry for entry in entries if entry.library in libraries]
    return min(among, key=lambda entry: entry.seconds, default=Entry("", Runner("", {})))


def race(case: Case, threads: int) -> list[Entry]:
    entries = list(entries_for(case, threads))
    find_errors(case, entries)
    for round_number in range(ROUNDS):
        for entry in entries:
            if round_number >= 2 and entry.library in PEERS:
                best = fastest(entries, rivals(PEERS[entry.library][0]))
                if entry.seconds > HOPELESS * best.seconds:
                    continue
            if threads > 1:
                wait_until_quiet()
            entry.seconds = min(entry.seconds, time_round(entry.runner))
    return entries


def counts(text: str) -> list[int]:
    return [int(float(count)) for count in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "networks", nargs="*", help="such as ppo or relu:9-99-3; the default is the grid's"
    )
    parser.add_argument("--rows", type=counts, help="such as 1,64,4e6; the default is the grid")
    parser.add_argument("--threads", type=counts, default=[1, 2])
    parser.add_argument("--models", type=Path, help="race each model.onnx below this folder")
    parser.add_argument("--chains", type=int, metavar="N", help="race N random plain chains")
    parser.add_argument("--random", type=int, metavar="N", help="race N networks of any kind")
    parser.add_argument("--csv", type=Path)
    return parser.parse_args()


def chosen_cases(arguments: argparse.Namespace) -> Iterator[Case]:
    if arguments.models:
        return model_cases(arguments.models, arguments.rows or [1, 25, 3001])
    if arguments.random:
        return random_cases(arguments.random, arguments.rows or [2, 7, 25, 100, 3001])
    if arguments.chains:
        return chain_cases(random_chains(arguments.chains), arguments.rows or [1, 7, 25, 300, 5000])
    return chain_cases(named_chains(arguments.networks), arguments.rows)


def main() -> None:
    arguments = parse_arguments()
    print(versions())
    libraries = [*PRECISIONS, *PEERS]
    records: list[tuple[object, ...]] = [
        ("network", "rows", "threads", "library", "microseconds", "error")
    ]
    for threads in arguments.threads:
        print(f"\n{'rows':>8}{''.join(f'{name:>18}' for name in libraries)}{'leads':>21}  network")
        leads: dict[str, list[float]] = {precision: [] for precision in PRECISIONS}
        for case in chosen_cases(arguments):
            entries = race(case, threads)
            line = f"{len(case.x):8}"
            for library in libraries:
                best = fastest(entries, [library])
                microseconds = 1e6 * best.seconds
                line += f"{microseconds:12.3f} {best.error:5.0e}"
                records.append((case.name, len(case.x), threads, library, microseconds, best.error))
            for precision, found in leads.items():
                ours = fastest(entries, [precision])
                found.append(fastest(entries, rivals(precision)).seconds / ours.seconds)
                line += f"{found[-1]:7.2f}"
            print(line, "", case.name, flush=True)
        for precision, found in leads.items():
            mean, worst = statistics.geometric_mean(found), min(found)
            print(f"{precision}, {threads} thread(s): geometric mean {mean:.2f}, worst {worst:.2f}")
    if arguments.csv:
        with arguments.csv.open("w", newline="") as file:
            csv.writer(file).writerows(records)


if __name__ == "__main__":
    main()
