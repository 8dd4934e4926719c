"""Flags for the C compiler. `setup.py` reads this file too, so it imports nothing of symcrab's."""

from __future__ import annotations

import sys

# -ffast-math is not needed, and would hide NaNs. Each kernel stays a function, which keeps compiling linear.
_GNU = ["-O2", "-g0", "-ftree-vectorize", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast", "-w"]


def compiler_flags(avx2: bool) -> list[str]:
    """Return the flags for any CPU of this platform, or for one that has AVX2 and FMA."""
    if sys.platform == "win32":
        return ["/O2", "/arch:AVX2"] if avx2 else ["/O2"]
    return [*_GNU, "-mavx2", "-mfma"] if avx2 else list(_GNU)
