import gymnasium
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
    net = exported("Stable-Baselines3", torch=torch, model=Actor(agent.policy), x=x[:1])
    actions = net.predict(x) if isinstance(agent.action_space, gymnasium.spaces.Discrete) else net(x)
    assert_allclose(actions, agent.predict(x.numpy(), deterministic=True)[0], atol=1e-5)
