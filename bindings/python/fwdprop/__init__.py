"""Fast inference for networks of dense layers on a CPU.

Get a `Network` from `load`, `from_sklearn`, `from_torch` or a list of layers, then call it.
"""

from . import _native
from ._comparison import Comparison, Trial
from ._errors import ArgumentError, Error, FileError, FormatError, LimitError, UnsupportedError
from ._layers import Activation, Complement, Dense, Elementwise, Layer, LayerNorm, MinMax
from ._network import Network, load
from ._sklearn import from_sklearn
from ._steps import Stage, Step, Trace
from ._torch import from_torch

__version__ = _native.version

__all__ = [
    "Activation",
    "ArgumentError",
    "Comparison",
    "Complement",
    "Dense",
    "Elementwise",
    "Error",
    "FileError",
    "FormatError",
    "Layer",
    "LayerNorm",
    "LimitError",
    "MinMax",
    "Network",
    "Stage",
    "Step",
    "Trace",
    "Trial",
    "UnsupportedError",
    "from_sklearn",
    "from_torch",
    "load",
]

# Pickles and tracebacks give the public names, so the private modules are free to change.
for _name in __all__:
    globals()[_name].__module__ = __name__
