import os
from pathlib import Path

# ONNX Runtime's wheels otherwise report their use over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The examples are built beside it.
os.environ.setdefault("FWDPROP_CLI", str(Path(__file__).resolve().parents[1] / "build" / "fwdprop"))
