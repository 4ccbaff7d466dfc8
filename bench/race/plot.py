"""Plot rows a second against batch size, from races in Python: plot.py RACE.csv... PLOT.svg"""

import csv
import math
import sys
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib import ticker

STYLES = {
    "fwdprop": ("fwdprop", "#d1495b", 2.6),
    "onnxruntime": ("ONNX Runtime", "#00798c", 1.4),
    "openvino": ("OpenVINO", "#30638e", 1.4),
    "torch": ("PyTorch", "#edae49", 1.4),
    "numpy": ("NumPy", "#8d96a3", 1.4),
}
Curve = list[tuple[int, float]]


def read_curves(paths: list[str]) -> dict[str, dict[str, Curve]]:
    """By network, then by library; one thread only."""
    curves: dict[str, dict[str, Curve]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        for record in csv.DictReader(Path(path).read_text().splitlines()):
            rows, seconds = int(record["rows"]), float(record["microseconds"]) / 1e6
            if record["threads"] == "1" and math.isfinite(seconds):
                curves[record["network"]][record["library"]].append((rows, rows / seconds))
    return curves


def main() -> None:
    curves = read_curves(sys.argv[1:-1])
    lines = (Path(__file__).parents[1] / "standard_networks.txt").read_text().splitlines()
    widths = {line.split()[0]: line.split()[-1] for line in lines}
    plt.rcParams.update({"svg.fonttype": "none", "font.size": 10})
    figure, panels = plt.subplots(
        1, len(curves), figsize=(3.4 * len(curves), 3.6), layout="constrained", squeeze=False
    )
    for panel, (network, libraries) in zip(panels[0], curves.items(), strict=True):
        for library, curve in libraries.items():
            label, colour, width = STYLES[library]
            panel.loglog(
                *zip(*sorted(curve), strict=True), label=label, color=colour, linewidth=width
            )
        panel.set(title=f"{network} ({widths[network]})", xlabel="rows in a call")
        panel.grid(alpha=0.25)
        panel.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
        panel.yaxis.set_major_formatter(ticker.EngFormatter())
        panel.xaxis.set_major_formatter(ticker.EngFormatter())
        panel.minorticks_off()
    panels[0][0].set_ylabel("rows a second, from Python, one thread")
    figure.legend(
        *panels[0][0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=5,
        frameon=False,
    )
    figure.savefig(sys.argv[-1], metadata={"Date": None})


if __name__ == "__main__":
    main()
