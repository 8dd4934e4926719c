"""Turn Cython text into an extension module, or say why that cannot be done."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from symcrab.backends import build_script
from symcrab.errors import BuildError

_SHOWN_LINES = 60


def install_advice(platform: str = sys.platform) -> str:
    """Return how to get a C compiler and Python's headers on a platform, named as in `sys.platform`."""
    if platform == "win32":
        return 'Install the Microsoft C++ Build Tools, with the workload "Desktop development with C++".'
    if platform == "darwin":
        return "Install Apple's command line tools: xcode-select --install"
    return (
        "On Debian or Ubuntu: sudo apt install build-essential python3-dev. "
        "On Fedora: sudo dnf install gcc python3-devel. Or set CC to a compiler that you have."
    )


def require_compiler() -> None:
    """Raise `BuildError` at once where compiling is sure to fail for want of tools."""
    if sys.platform == "win32":  # setuptools finds Microsoft's compiler, which is not on the PATH
        return
    command = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc") or ["cc"]
    if shutil.which(command[0]) is None:
        raise BuildError(f"this model must be compiled, but there is no C compiler {command[0]!r}. {install_advice()}")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise BuildError(f"this model must be compiled, but Python's C headers are missing. {install_advice()}")


def compile_module(name: str, source: str, flags: list[str], folder: Path) -> Path:
    """Build `source` as the module `name` in an empty folder, and return the binary's path."""
    (folder / f"{name}.pyx").write_text(source, encoding="utf-8", newline="\n")
    # -P keeps the script's own folder, which has a cython.py, off the import path.
    command = [sys.executable, "-P", build_script.__file__, name, *flags]
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace", check=False
    )
    lines = done.stdout.strip().splitlines()
    if len(lines) > _SHOWN_LINES:
        lines = [*lines[: _SHOWN_LINES - 10], "...", *lines[-10:]]
    words = "\n".join(lines)
    # macOS has a stand-in for the compiler, which only asks for the real one.
    if done.returncode == build_script.NO_COMPILER or (done.returncode and "xcode-select" in words):
        raise BuildError(f"this model must be compiled, but there is no C compiler. {install_advice()}\n{words}")
    binary = folder / f"{name}{EXTENSION_SUFFIXES[0]}"
    if done.returncode or not binary.exists():
        raise BuildError(f"compiling the equations failed with status {done.returncode}. The compiler said:\n{words}")
    return binary
