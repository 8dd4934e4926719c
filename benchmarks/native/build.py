"""Build libraries once, into `build/peers` or the folder that `SYMCRAB_PEERS` names."""

import ctypes
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
FOLDER = Path(os.environ.get("SYMCRAB_PEERS") or HERE.parents[1] / "build" / "peers").absolute()
NATIVE = ["-march=native", "-DNDEBUG", "-fno-math-errno", "-fno-semantic-interposition", "-w"]


class MissingPeerError(Exception):
    """Says how to get what is missing."""


def from_conda(path: str) -> Path:
    """Return a path in the environment with conda-forge's Pinocchio, CasADi and Eigen."""
    if not (found := FOLDER / "conda" / path).exists():
        raise MissingPeerError(
            f"{found} is missing. With micromamba, mamba or conda, run: "
            f"micromamba create -y -p {FOLDER / 'conda'} -c conda-forge 'pinocchio>=3' casadi eigen"
        )
    return found


def compilers(*names: str) -> list[str]:
    """Return those that are installed."""
    if not (found := [name for name in names if shutil.which(name)]):
        raise MissingPeerError(f"install {' or '.join(names)}, and best both")
    return found


def kept(name: str, *ingredients: str) -> Path:
    """Return where to keep a file that is made from these texts."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    return FOLDER / f"{hashlib.sha256(repr(ingredients).encode()).hexdigest()[:12]}-{name}"


def library(source: Path, compiler: str, *flags: str, headers: str = "") -> ctypes.CDLL:
    """Load a source file, compiled for this CPU. `headers` names the version of any that it includes."""
    command = [compiler, *flags, *NATIVE, "-shared", "-fPIC"]
    # The compiler's macros hold its version, and the instructions that it takes this CPU to have.
    macros = subprocess.check_output([compiler, "-march=native", "-dM", "-E", "-x", "c", os.devnull], text=True)
    built = kept(f"{source.stem}.so", source.read_text(), headers, *sorted(macros.splitlines()), *command)
    if not built.exists():
        print(f"  compiling {source.name} with {compiler} {flags[0]}, once", flush=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
            subprocess.run([*command, source, "-lm", "-o", f"{folder}/new.so"], check=True)
            os.replace(f"{folder}/new.so", built)
    return ctypes.CDLL(str(built))


def own_loops() -> ctypes.CDLL:
    return library(HERE / "loops.c", os.environ.get("CC", "cc"), "-O2", "-ffp-contract=fast")


def pointers(*arrays: np.ndarray) -> list[ctypes.c_void_p]:
    """Each keeps its array alive."""
    assert all(each.flags.c_contiguous and each.dtype == float for each in arrays)
    return [each.ctypes.data_as(ctypes.c_void_p) for each in arrays]
