"""Race networks of other blocks, at realistic widths, against ONNX Runtime on one thread.

It needs PyTorch, which exports them, with onnx and onnxruntime.
"""

import io
import sys
import timeit
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import fwdprop
import numpy as np
import onnxruntime
import torch
from torch import nn

BULK = 2000


def mlp(*widths: int) -> Any:
    layers = [
        each for i in range(len(widths) - 1) for each in (nn.Linear(*widths[i : i + 2]), nn.SiLU())
    ]
    return nn.Sequential(*layers[:-1])


def by_member(x: Any, weights: Any) -> Any:
    return torch.einsum("bei,eio->beo", nn.functional.silu(x), weights)


def networks() -> Iterator[tuple[str, Callable[..., Any], list[Any]]]:
    """Each with an example of its inputs."""
    r, cat = torch.randn, torch.cat
    ids = torch.randint(1000, (BULK, 26))
    a = mlp(64, 128, 128, 12)
    yield (
        "action_branches",
        lambda x: cat([p.argmax(1, True) for p in a(x).split(4, 1)], 1),
        [r(BULK, 64)],
    )
    a = mlp(32, 128, 128, 24)
    yield (
        "angles",
        lambda x: cat([(y := a(x)).atan(), y.tan(), y.floor(), y.cumsum(1)], 1),
        [r(BULK, 32)],
    )
    a, b, scales = mlp(64, 256), mlp(256, 256, 2), r(32, 64)
    yield "batch_ensemble", lambda x: b(a(x[:, None] * scales).relu()).mean(1), [r(BULK, 64)]
    a, b = mlp(12, 128, 128, 12), mlp(12, 128, 128, 48)
    yield (
        "control_affine",
        lambda x, u: a(x) + (b(x).view(-1, 12, 4) @ u[..., None])[..., 0],
        [r(BULK, 12), r(BULK, 4)],
    )
    a, b = mlp(100, 128, 128, 128), mlp(2, 128, 128, 128)
    yield "deeponet", lambda f, y: torch.einsum("bi,bi->b", a(f), b(y)), [r(BULK, 100), r(BULK, 2)]
    a, b, table = mlp(13, 64, 16), mlp(729, 128, 1), nn.Embedding(1000, 16)
    yield (
        "dot_interaction",
        lambda x, i: b(((v := cat([a(x)[:, None], table(i)], 1)) @ v.transpose(1, 2)).flatten(1)),
        [r(BULK, 13), ids],
    )
    w = [r(7, 32, 200) / 6, r(7, 200, 200) / 14, r(7, 200, 16) / 14]
    yield (
        "ensemble_einsum",
        lambda x: by_member(by_member(torch.einsum("bi,eio->beo", x, w[0]), w[1]), w[2]).mean(1),
        [r(BULK, 32)],
    )
    a, tables = mlp(16 + 8 * 16, 128, 64, 1), [nn.Embedding(1000, 16) for _ in range(8)]
    yield (
        "entity_embeddings",
        lambda x, i: a(cat([x, *(t(i[:, k]) for k, t in enumerate(tables))], 1)),
        [r(BULK, 16), ids[:, :8].clone()],
    )
    a, b = mlp(64, 8), mlp(64, 256, 8 * 32)
    yield (
        "experts",
        lambda x: torch.einsum("be,bed->bd", a(x).softmax(1), b(x).view(-1, 8, 32)),
        [r(BULK, 64)],
    )
    a = nn.Sequential(
        nn.Conv1d(32, 32, 8, 4),
        nn.ReLU(),
        nn.Conv1d(32, 32, 5, padding=2),
        nn.ReLU(),
        nn.Flatten(),
        mlp(352, 128, 12),
    )
    yield "history_conv1d", a, [r(BULK, 32, 50)]
    a, motion = mlp(96, 256, 128, 29), r(3000, 58)
    yield (
        "motion_table",
        lambda x, t: cat([a(x), motion[t.long()[:, 0].clamp(0, 2999)]], 1),
        [r(BULK, 96), 999 * r(BULK, 1)],
    )
    a = mlp(16 + 50, 128, 128, 4)
    yield (
        "one_hot",
        lambda x, i: a(cat([x, nn.functional.one_hot(i, 50).float()], 1)),
        [r(BULK, 16), ids[:, 0] % 50],
    )
    a = mlp(32, 32, 32, 1)
    yield "per_atom", lambda x: a(x).sum(1), [r(BULK // 100, 4000, 32)]
    a, b = nn.LSTM(47, 64), mlp(64, 32, 12)
    yield (
        "recurrent_step",
        lambda x, h, c: cat(
            [b((s := a(x[None], (h[None], c[None]))[1])[0][0]), s[0][0], s[1][0]], 1
        ),
        [r(BULK, 47), r(BULK, 64), r(BULK, 64)],
    )
    a, b = nn.GRU(16, 64, batch_first=True), mlp(64, 64, 2)
    yield "recurrent_window", lambda x: b(a(x)[0][:, -1]), [r(BULK, 20, 16)]
    a = mlp(48, 128, 128, 24)

    def assign(x: Any) -> Any:
        y = a(x)
        y[:, 4:12] = y[:, 4:12].tanh()
        return y

    yield "slice_assignment", assign, [r(BULK, 48)]


def export(function: Callable[..., Any], inputs: list[Any]) -> bytes:
    module = nn.Module()
    module.forward = lambda *arguments: function(*arguments)
    names = [f"x{i}" for i in range(len(inputs))]
    file = io.BytesIO()
    axes = {name: {0: "rows"} for name in names}
    example = tuple(x[:2] for x in inputs)
    torch.onnx.export(module, example, file, input_names=names, dynamic_axes=axes, dynamo=False)
    return file.getvalue()


def seconds(*calls: Callable[[], Any]) -> list[float]:
    count = max(1, int(0.01 / min(timeit.repeat(calls[0], number=1))))
    rounds = [[timeit.timeit(call, number=count) / count for call in calls] for _ in range(5)]
    return [min(times) for times in zip(*rounds, strict=True)]


def race(model: bytes, inputs: list[Any], rows: int) -> str:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session, net = onnxruntime.InferenceSession(model, options), fwdprop.load(model, threads=1)
    feeds = {f"x{i}": each[:rows].numpy() for i, each in enumerate(inputs)}
    x = np.hstack([each.reshape(len(each), -1) for each in feeds.values()], dtype=np.float32)
    expected = session.run(None, feeds)[0].reshape(len(x), -1)
    np.testing.assert_allclose(net(x), expected, atol=1e-4 * np.abs(expected).max())
    ours, theirs = seconds(lambda: net(x), lambda: session.run(None, feeds))
    return f"{len(x):7}{1e6 * ours:11.2f}{theirs / ours:7.2f}"


def main() -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    # The functions hold their layers, so the exporter takes the weights for constants.
    nn.modules.module.register_module_parameter_registration_hook(
        lambda module, name, parameter: parameter.requires_grad_(False)
    )
    print(f"{'':18}{'   rows         us   lead' * 2}")
    for name, function, inputs in networks():
        if name in sys.argv[1:] or not sys.argv[1:]:
            model = export(function, inputs)
            print(f"{name:18}{race(model, inputs, 1)}{race(model, inputs, BULK)}", flush=True)


if __name__ == "__main__":
    main()
