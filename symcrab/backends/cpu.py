"""Which vector instructions this machine has."""

from __future__ import annotations

import importlib
import os
from functools import cache


@cache
def has_avx2() -> bool:
    """Tell whether modules built for AVX2 and FMA may run. `SYMCRAB_PORTABLE=1` makes the answer no."""
    if os.environ.get("SYMCRAB_PORTABLE", "0") not in ("", "0"):
        return False
    # The table behind `numpy.show_runtime`, which also checks that the system saves the wide registers.
    features = getattr(importlib.import_module("numpy._core._multiarray_umath"), "__cpu_features__", {})
    return bool(features.get("AVX2") and features.get("FMA3"))
