"""Derivatives against PyTorch's own."""

import fwdprop
import numpy as np
import pytest

torch = pytest.importorskip("torch")
nn = torch.nn


class Last(nn.Module):
    def __init__(self, cell):
        super().__init__()
        self.cell = cell

    def forward(self, x):
        return self.cell(x.reshape(-1, 4, 3))[0][:, -1]


MODELS = {
    "norms": lambda: [nn.Linear(12, 9), nn.LayerNorm(9), nn.GELU(), nn.Linear(9, 4), nn.Softmax(1)],
    "gates": lambda: [nn.Linear(12, 9), nn.SiLU(), nn.Linear(9, 20), nn.Mish(), nn.LogSoftmax(1)],
    "convolution": lambda: [
        nn.Unflatten(1, (2, 6)),
        nn.Conv1d(2, 3, 3, padding=1),
        nn.ELU(),
        nn.MaxPool1d(2),
        nn.Flatten(),
    ],
    "lstm": lambda: [Last(nn.LSTM(3, 5, batch_first=True))],
    "gru": lambda: [Last(nn.GRU(3, 5, batch_first=True, bidirectional=True))],
}


@pytest.mark.parametrize("name", MODELS)
def test_jacobian_and_hessian(name):
    torch.manual_seed(0)
    model = nn.Sequential(*MODELS[name]()).eval()
    x = torch.randn(1, 12)
    net = fwdprop.from_torch(model, example=x)
    v = torch.randn(net.output_width)
    model, row = model.double(), x[0].double()
    jacobian = torch.autograd.functional.jacobian(lambda r: model(r[None])[0], row)
    hessian = torch.autograd.functional.hessian(lambda r: model(r[None])[0] @ v.double(), row)
    np.testing.assert_allclose(net.jacobian(x)[0], jacobian, atol=1e-5)
    np.testing.assert_allclose(net.hessian(x, v)[0], hessian, atol=2e-5)


@pytest.mark.parametrize(
    "kind", ["ReLU", "LeakyReLU", "PReLU", "ELU", "SELU", "Hardswish", "Hardsigmoid", "Softsign"]
)
def test_kinks(kind):
    model = nn.Sequential(nn.Linear(5, 5, bias=False), getattr(nn, kind)()).eval()
    nn.init.eye_(model[0].weight)
    x = torch.tensor([-3.0, -1.0, 0.0, 1.0, 3.0])
    expected = torch.autograd.functional.jacobian(model, x)
    np.testing.assert_allclose(fwdprop.from_torch(model).jacobian(x), expected, atol=1e-6)
