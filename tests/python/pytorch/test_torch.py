import itertools
import re
from pathlib import Path

import fwdprop
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn


def assert_same_function(model, x):
    assert_allclose(fwdprop.from_torch(model)(x), model(x).detach(), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    "module",
    [
        *(nn.ReLU(), nn.ReLU6(), nn.Sigmoid(), nn.LogSigmoid(), nn.Tanh(), nn.SELU(), nn.SiLU()),
        *(nn.Mish(), nn.Softsign(), nn.Hardsigmoid(), nn.Hardswish(), nn.Hardtanh(-0.5, 2)),
        *(nn.LeakyReLU(0.3), nn.PReLU(), nn.PReLU(8), nn.ELU(0.7), nn.GELU(), nn.GELU("tanh")),
        *(nn.Softplus(), nn.Softplus(3), nn.Softmax(1), nn.LogSoftmax(-1)),
        *(nn.Identity(), nn.Dropout(), nn.AlphaDropout(), nn.Flatten(), nn.Linear(8, 8, False)),
        *(nn.BatchNorm1d(8, eps=0.1), nn.BatchNorm1d(8, affine=False), nn.LayerNorm(8, eps=0.1)),
        *(nn.LayerNorm(8, bias=False), nn.LayerNorm(8, elementwise_affine=False)),
    ],
    ids=repr,
)
def test_modules(module):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(5, 8), module, nn.Linear(8, 3))
    for parameter in model.parameters():
        nn.init.normal_(parameter)
    x = torch.randn(40, 5)
    model(x + 1)  # moves the running statistics off their defaults
    assert_same_function(model.eval(), x)


def test_nesting_reuse_and_images():
    block = nn.Sequential(nn.Linear(6, 6), nn.Tanh())
    assert_same_function(nn.Sequential(nn.Flatten(), block, block), torch.randn(4, 2, 3))
    assert_same_function(nn.Linear(2, 2).double(), torch.randn(4, 2).double())


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16, torch.bfloat16])
def test_tensors(net, weights, x, dtype):
    tensor = torch.tensor(x.T.copy(), dtype=dtype, requires_grad=True).T
    assert_array_equal(net(tensor), x @ weights)
    assert_array_equal(net(tensor[0]), x[0] @ weights)
    assert_array_equal(net.predict(tensor), net.predict(x))
    assert_array_equal(fwdprop.Network([fwdprop.Dense(tensor.T)])(x), x @ x.T)


def test_tensors_that_are_refused(net):
    with pytest.raises(fwdprop.ArgumentError, match="device meta"):
        net(torch.ones(6, device="meta"))
    with pytest.raises(fwdprop.ArgumentError, match="complex"):
        net(torch.ones(6, dtype=torch.complex64))


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class ReLU(nn.Module):
    def forward(self, x):
        return -x


def changed(change):
    module = nn.Linear(2, 2)
    change(module)
    return module


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (nn.LSTM(2, 2), "LSTM"),
        (ReLU(), "ReLU.*not supported"),
        (Residual(), "Residual.*subclass of Sequential"),
        (changed(nn.utils.parametrizations.weight_norm), "subclass of Linear"),
        (changed(lambda m: m.register_forward_hook(lambda *_: 0)), "hooks"),
        (changed(lambda m: m.register_forward_pre_hook(lambda *_: 0)), "hooks"),
        (changed(lambda m: setattr(m, "forward", abs)), "replaced"),
        (nn.Dropout(), "Dropout.*training mode"),
        (nn.BatchNorm1d(2), "BatchNorm1d.*training mode"),
        (nn.BatchNorm1d(2, track_running_stats=False).eval(), "mixes rows"),
        (nn.Softmax(0), "dim=0"),
        (nn.Flatten(0), "Flatten"),
        (nn.LayerNorm((3, 2)), "more than one axis"),
        (nn.Softplus(threshold=1), "threshold=1"),
    ],
)
def test_refusals(module, cause):
    with pytest.raises(fwdprop.UnsupportedError, match=rf"model\[1\] .*{cause}"):
        fwdprop.from_torch(nn.Sequential(nn.Linear(2, 2), module))


@pytest.mark.parametrize(
    "module",
    [
        nn.Softmax(-1),
        nn.LogSoftmax(1),
        nn.LayerNorm(4),
        nn.BatchNorm1d(3),
        nn.PReLU(3),
        nn.Linear(4, 4),
    ],
    ids=repr,
)
def test_a_module_along_an_unseen_axis_is_refused(module):
    model = nn.Sequential(module, nn.ReLU(), nn.Sequential(nn.Flatten()), nn.Linear(12, 2)).eval()
    assert model(torch.ones(5, 3, 4)).shape == (5, 2)
    with pytest.raises(fwdprop.UnsupportedError, match=r"model\[0\] .*before Flatten"):
        fwdprop.from_torch(model)


def test_modules_before_flatten_that_need_the_whole_row():
    model = nn.Sequential(nn.Tanh(), nn.Linear(4, 3), nn.Softmax(-1), nn.Flatten(), nn.Linear(3, 2))
    assert_same_function(model, torch.randn(5, 4))
    assert_same_function(model, torch.randn(5, 1, 4))


def test_every_short_chain_is_right_or_refused():
    torch.manual_seed(0)
    modules = [nn.Flatten(), nn.Softmax(-1), nn.Softmax(1), nn.PReLU(), nn.BatchNorm1d(1)]
    for width in (2, 4):
        modules += [
            nn.Linear(width, 2),
            nn.LayerNorm(width),
            nn.BatchNorm1d(width),
            nn.PReLU(width),
        ]
    for parameter in nn.Sequential(*modules).parameters():
        nn.init.normal_(parameter)
    compared = 0
    for chain in itertools.product(modules, repeat=3):
        model = nn.Sequential(*chain).eval()
        thin_shapes = [(3, 1, 4), (3, 4, 1)] if modules[0] in chain else []
        for shape in [(3, 4), (3, 2, 2), (3, 2, 4), *thin_shapes]:
            x = torch.randn(shape)
            try:
                expected = model(x).detach().flatten(1)
            except (RuntimeError, ValueError):
                continue
            try:
                y = fwdprop.from_torch(model)(x)
            except fwdprop.Error:
                continue
            assert_allclose(y, expected, atol=1e-3, err_msg=f"{model} on {shape}")
            compared += 1
    assert compared > 500


def test_a_model_beyond_float32_is_refused():
    model = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2)).double().eval()
    model[1].running_mean[0] = 1e45
    with pytest.raises(fwdprop.UnsupportedError, match=r"model\[1\] .*1e\+45"):
        fwdprop.from_torch(model)
    model[0].weight.data[:] = 1e-60
    with pytest.raises(fwdprop.UnsupportedError, match=r"model\[0\] .*weight.*1e-60"):
        fwdprop.from_torch(model)
    with pytest.raises(fwdprop.UnsupportedError, match=r"model\[0\] .*1e\+45"):
        fwdprop.from_torch(nn.Sequential(nn.ELU(1e45), nn.Linear(2, 2)))


def test_predict_is_told_what_the_outputs_are():
    model, x = nn.Linear(2, 3), torch.randn(9, 2)
    with pytest.raises(fwdprop.ArgumentError, match="decision="):
        fwdprop.from_torch(model).predict(x)
    regressor = fwdprop.from_torch(model, decision="none")
    assert_allclose(regressor.predict(x), model(x).detach(), atol=1e-5)
    classifier = fwdprop.from_torch(model, feature_names=["a", "b"], labels=[1, 2, 3])
    assert_array_equal(classifier.predict(x), model(x).argmax(1) + 1)
    assert classifier.feature_names == ("a", "b")


def test_global_hooks_are_refused():
    hook = nn.modules.module.register_module_forward_hook(lambda *_: 0)
    with hook, pytest.raises(fwdprop.UnsupportedError, match="hooks"):
        fwdprop.from_torch(nn.Linear(2, 2))


def test_the_example_in_the_docs():
    page = (Path(__file__).parents[3] / "docs" / "converting.md").read_text()
    (example,) = re.findall(r"```python\n(import torch\n.*?)```", page, re.DOTALL)
    exec(example, {"fwdprop": fwdprop})
