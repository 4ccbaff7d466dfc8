import fwdprop
import pytest
import torch
from numpy.testing import assert_allclose
from stable_baselines3 import PPO
from torch import nn


@pytest.mark.parametrize("framework", ["PyTorch", "PyTorch's older exporter"])
def test_pytorch(exported, x, framework):
    torch.manual_seed(0)
    layers = nn.Linear(6, 8), nn.BatchNorm1d(8), nn.GELU(), nn.Dropout(), nn.Linear(8, 3)
    model, x = nn.Sequential(*layers, nn.Softmax(1)), torch.tensor(x)
    net = exported(framework, torch=torch, model=model, x=x[:1])
    assert_allclose(net(x), model(x).detach(), atol=1e-5)


class Actor(nn.Module):
    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, x):
        return self.policy(x, deterministic=True)[0]


@pytest.mark.parametrize("task", ["Pendulum-v1", "CartPole-v1"])
def test_stable_baselines(exported, task):
    agent = PPO("MlpPolicy", task, seed=0)
    x = torch.randn(50, *agent.observation_space.shape)
    model, (expected, _) = Actor(agent.policy), agent.predict(x.numpy(), deterministic=True)
    from_file = exported("Stable-Baselines3", torch=torch, model=model, x=x[:1])
    for net in (from_file, fwdprop.from_torch(model, example=x[:1])):
        assert_allclose(net.predict(x) if expected.ndim == 1 else net(x), expected, atol=1e-5)
