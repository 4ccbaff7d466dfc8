"""from_torch with an example, which goes through PyTorch's ONNX exporter."""

import collections
import logging

import fwdprop
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

pytestmark = pytest.mark.filterwarnings("error")

X = torch.randn(9, 4, generator=torch.Generator().manual_seed(0))
Heads = collections.namedtuple("Heads", "action value")


class Custom(nn.Module):
    def __init__(self, compute):
        super().__init__()
        torch.manual_seed(0)
        self.same, self.narrow, self.compute = nn.Linear(4, 4), nn.Linear(4, 1), compute
        self.register_buffer("total", torch.zeros(4))
        self.eval()

    def forward(self, x):
        return self.compute(self, x)


class Critic(Custom):
    def forward(self, state, action):
        return self.narrow(self.same(state).tanh() - action)


def assert_close(y, *expected):
    assert_allclose(y, torch.cat(expected, 1).detach(), atol=1e-5)


@pytest.mark.parametrize("example", [X[:1], X[:3], X[0]], ids=lambda x: str(x.shape))
def test_an_own_forward_leaves_nothing_behind(example, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    model = Custom(lambda m, x: m.narrow(x + m.same(x).relu()))
    assert_close(fwdprop.from_torch(model, example=example)(X), model(X))
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())
    assert logging.root.manager.disable == logging.NOTSET


def test_several_inputs():
    model = Critic(None)
    net = fwdprop.from_torch(model, example=(X, X))
    assert net.inputs == {"state": slice(0, 4), "action": slice(4, 8)}
    assert_close(net(torch.cat([X, 2 * X], 1)), model(X, 2 * X))


class Weighted(Custom):
    def forward(self, x, weight, state):
        return torch.cat([self.same(x) + state[0], weight[:, None]], 1)


def test_the_batch_is_found_in_each_input():
    model = Weighted(None)
    net = fwdprop.from_torch(model, example=(X[:2], X[:2, 0], X[None, :2]))
    assert_close(net(torch.cat([X, X[:, :1], -X], 1)), model(X, X[:, 0], -X[None]))


@pytest.mark.parametrize(
    ("pack", "names"),
    [
        (lambda a, b: (a, (b,)), ["output_0", "output_1_0"]),
        (lambda a, b: {"linear_1": a, "linear": b}, ["linear_1", "linear"]),
        (Heads, ["action", "value"]),
    ],
)
def test_several_outputs(pack, names):
    model = Custom(lambda m, x: pack(m.same(x), m.narrow(x)))
    net = fwdprop.from_torch(model, example=X)
    assert list(net.outputs) == names
    assert_close(net(X), model.same(X), model.narrow(X))
    assert_close(fwdprop.from_torch(model, example=X, outputs=names[1])(X), model.narrow(X))


def test_a_result_that_is_returned_twice_and_an_input():
    model = Custom(lambda m, x: (y := m.same(x), y, x))
    assert_close(fwdprop.from_torch(model, example=X)(X), *model(X))


def test_a_distribution():
    model = Custom(lambda m, x: torch.distributions.Categorical(logits=m.same(x)).probs)
    assert_close(fwdprop.from_torch(model, example=X)(X), model(X))
    with pytest.raises(ValueError, match="scale"):
        torch.distributions.Normal(0, -1)


def test_classes_and_keywords():
    model = Custom(lambda m, x: (m.same(x), m.same(x).argmin(1)))
    net = fwdprop.from_torch(model, threads=1, example=X, feature_names=list("abcd"))
    assert_array_equal(net.predict(X), model(X)[1])
    assert net.feature_names == tuple("abcd")


@pytest.mark.parametrize(
    ("compute", "cause"),
    [
        (lambda m, x: m.same(x - x.mean(0)), "row|batch"),
        (lambda m, x: m.same(x) if x.sum() > 0 else x, "PyTorch can't export it"),
        (lambda m, x: m.same(x) + m.total.add_(1), "buffer total"),
        (lambda m, x: (m.same(x), None), "only tensors"),
    ],
)
def test_refusals(compute, cause):
    with pytest.raises(fwdprop.UnsupportedError, match=cause):
        fwdprop.from_torch(Custom(compute), example=X[:1])


def test_what_the_caller_is_told_to_do():
    model = Custom(lambda m, x: m.same(x))
    with pytest.raises(fwdprop.UnsupportedError, match="pass example="):
        fwdprop.from_torch(model)
    with pytest.raises(fwdprop.ArgumentError, match="example="):
        fwdprop.from_torch(model.same, outputs="output")
    with pytest.raises(fwdprop.ArgumentError, match="must be a tensor"):
        fwdprop.from_torch(model, example=X.numpy())
    model.narrow.train()
    with pytest.raises(fwdprop.UnsupportedError, match=r"model\.narrow .*call model\.eval"):
        fwdprop.from_torch(model, example=X)
