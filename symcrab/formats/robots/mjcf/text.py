"""Numbers, frames and names as the attributes of an MJCF element."""

from __future__ import annotations

import re
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from scipy.spatial.transform import Rotation

from symcrab.model.geometry import IDENTITY, Frame

LEAST = 1e-15  # [kg] and [kg m^2]: MuJoCo refuses a moving body with less
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def spelt(text: str) -> str:
    """Return text with the characters that XML cannot hold spelt out, as in Python."""
    return _NOT_XML.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def add(parent: Element, tag: str, **attributes: Any) -> Element:
    """Add an element. Numbers keep every digit, and an attribute that is None is left out."""
    return SubElement(parent, tag, {key: _text(value) for key, value in attributes.items() if value is not None})


def _text(value: Any) -> str:
    if isinstance(value, str):
        return spelt(value)
    return " ".join(repr(number + 0).removesuffix(".0") for number in np.ravel(value).tolist())


def placed(frame: Frame) -> dict[str, Any]:
    """Return the attributes `pos` and `quat`, where they are not the defaults."""
    turned = not np.array_equal(frame.rotation, IDENTITY)
    return {
        "pos": frame.origin if frame.origin.any() else None,
        "quat": Rotation.from_matrix(frame.rotation).as_quat()[[3, 0, 1, 2]] if turned else None,
    }


def unused(name: str, taken: set[str]) -> str:
    """Return a name that is not yet `taken`, and take it."""
    found, count = name, 1
    while found in taken:
        found = f"{name} {(count := count + 1)}"
    taken.add(found)
    return found
