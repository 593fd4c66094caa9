"""The peers' pinned versions, and the virtual environments that hold them."""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".bench"
POLYLOGIT = Path(sys.executable).with_name("polylogit")

_SCIKIT_LEARN = "scikit-learn==1.9.1"
# Every server gets the fast event loop and parsers, whether or not it asks for them.
_COMMON = [_SCIKIT_LEARN, "onnxruntime==1.32.0", "uvicorn[standard]==0.58.0", "orjson==3.13.0"]
REQUIREMENTS = {
    "libraries": [
        *_COMMON,
        "glum==3.4.1",
        "lightgbm==4.7.0",
        "pandas==3.1.2",
        "pyarrow==27.0.0",
        "skl2onnx==1.20.0",
        "fastapi==0.170.9",
        "pystdf==1.4.0",  # under the GPL, so a peer and never a dependency
    ],
    "scikit-learn": [_SCIKIT_LEARN],  # alone, since its import takes longer wherever pandas is installed
    "mlserver": [*_COMMON, "mlserver==1.7.1"],
    "kserve": [*_COMMON, "kserve==0.21.0"],
    "bentoml": [*_COMMON, "bentoml==1.4.40"],
}


def python(environment: str) -> Path:
    """The interpreter of a peer's environment, which is built if it is absent or its pins have changed."""
    folder = HOME / "environments" / environment
    interpreter, receipt = folder / "bin" / "python", folder / "installed.txt"
    wanted = "\n".join(REQUIREMENTS[environment])
    if not (interpreter.exists() and receipt.exists() and receipt.read_text() == wanted):
        print(f"Installing the {environment} environment", flush=True)
        # An old pip cannot resolve MLServer's dependencies.
        venv.create(folder, clear=True, symlinks=True, with_pip=True, upgrade_deps=True)
        subprocess.run([interpreter, "-m", "pip", "install", "-q", *REQUIREMENTS[environment]], check=True)
        receipt.write_text(wanted)
    return interpreter
