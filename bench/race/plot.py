"""Plot speed against error, from a race in Python: plot.py RACE.csv PLOT.svg"""

import csv
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib import ticker

CELLS = [("ppo", 1), ("robot", 1), ("robot", 1024), ("wide", 1024)]
# By the first word of a contender's name. The others are fwdprop's precisions.
PEERS = {
    "onnxruntime": ("ONNX Runtime", "#00798c", "s"),
    "litert": ("LiteRT", "#66a182", "^"),
    "openvino": ("OpenVINO", "#30638e", "D"),
    "torch": ("PyTorch", "#edae49", "v"),
    "numpy": ("NumPy", "#8d96a3", "P"),
}
OURS = ("fwdprop: float32, int16, int8", "#d1495b", "o")
Style = tuple[str, str, str]


def read_points(path: str, network: str, rows: int) -> dict[Style, list[tuple[float, float]]]:
    """Each library's errors and rows a second, on one thread."""
    points: dict[Style, list[tuple[float, float]]] = {}
    for record in csv.DictReader(Path(path).read_text().splitlines()):
        if (record["network"], record["rows"], record["threads"]) == (network, str(rows), "1"):
            style = PEERS.get(record["library"].split()[0], OURS)
            speed = 1e6 * rows / float(record["microseconds"])
            points.setdefault(style, []).append((float(record["error"]), speed))
    return points


def main() -> None:
    plt.rcParams.update({"svg.fonttype": "none", "font.size": 10})
    figure, panels = plt.subplots(1, len(CELLS), figsize=(11, 3.4), layout="constrained")
    for panel, (network, rows) in zip(panels, CELLS, strict=True):
        for (label, colour, marker), points in read_points(sys.argv[1], network, rows).items():
            # Steps, as nothing lies between a library's precisions.
            errors, speeds = zip(*sorted(points), strict=True)
            panel.step(errors, speeds, where="post", label=label, color=colour, marker=marker)
        title = f"{network}, {rows:,} {'row' if rows == 1 else 'rows'}"
        panel.set(title=title, xlabel="relative RMS error", xlim=(3e-8, 1), ylim=(0, None))
        panel.set_xscale("log")
        panel.grid(alpha=0.25)
        panel.yaxis.set_major_formatter(ticker.EngFormatter())
        panel.minorticks_off()
    panels[0].set_ylabel("rows a second, Python, one thread")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False
    )
    figure.savefig(sys.argv[2], metadata={"Date": None})


if __name__ == "__main__":
    main()
