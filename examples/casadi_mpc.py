"""Steers a learned model to the origin with IPOPT, through a CasADi callback."""

from typing import Any

import casadi
import fwdprop
import numpy as np
from fwdprop import Dense

HORIZON = 15
STATES = 2


Callback: Any = casadi.Callback


class Learned(Callback):  # type: ignore[misc]
    """The network as a CasADi function or, with `is_jacobian`, that function's Jacobian."""

    def __init__(self, net: fwdprop.Network, name: str = "f", is_jacobian: bool = False) -> None:
        super().__init__()
        self.net, self.is_jacobian = net, is_jacobian
        self.construct(name, {})

    def get_n_in(self) -> int:
        return 2 if self.is_jacobian else 1  # a Jacobian is also given the function's value

    def get_sparsity_in(self, index: int) -> Any:
        return casadi.Sparsity.dense((self.net.input_width, self.net.output_width)[index])

    def get_sparsity_out(self, index: int) -> Any:
        columns = self.net.input_width if self.is_jacobian else 1
        return casadi.Sparsity.dense(self.net.output_width, columns)

    def eval(self, arguments: list[Any]) -> list[Any]:
        x = arguments[0].full().ravel()
        return [(self.net.jacobian if self.is_jacobian else self.net)(x).astype(float)]

    def has_jacobian(self) -> bool:
        return not self.is_jacobian

    def get_jacobian(self, name: str, *unused: Any) -> Any:
        self.kept = Learned(self.net, name, is_jacobian=True)  # CasADi holds no reference to it
        return self.kept


def plan(net: fwdprop.Network, start: list[float]) -> Any:
    """Return the controls, from -1 to 1. `net` maps a state and a control to the next state."""
    step = Learned(net)
    problem = casadi.Opti()
    states, controls = problem.variable(STATES, HORIZON + 1), problem.variable(HORIZON)
    problem.subject_to(states[:, 0] == start)
    problem.subject_to(problem.bounded(-1, controls, 1))
    for t in range(HORIZON):
        problem.subject_to(states[:, t + 1] == step(casadi.vertcat(states[:, t], controls[t])))
    problem.minimize(casadi.sumsqr(states) + 0.1 * casadi.sumsqr(controls))
    # The default tolerances are beyond float32.
    settings: dict[str, Any] = {
        "hessian_approximation": "limited-memory",
        "tol": 1e-4,
        "print_level": 0,
        "sb": "yes",
    }
    problem.solver("ipopt", {"print_time": False}, settings)
    return problem.solve().value(controls)


def main() -> None:
    # A cart with a position and a speed, as a network that saturates a little.
    cart = np.array([[1, 0], [0.3, 1], [0, 0.3]])
    net = fwdprop.Network([Dense(cart / 4, None, "tanh"), Dense(4 * np.eye(STATES))])
    state = [1.0, 0.0]
    for control in plan(net, state):
        state = net([*state, control]).tolist()
    print(f"{np.linalg.norm(state):.3f} from the origin")


if __name__ == "__main__":
    main()
