"""An MJCF file with its includes put in place, its default classes, and the settings that hold throughout."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from symcrab.errors import suggest
from symcrab.formats.robots.xml_tree import Element, read_xml
from symcrab.limits import MAX_INCLUDED_BYTES, MAX_XML_ELEMENTS

MAIN = "main"
ORIENTATIONS = ("quat", "axisangle", "euler", "xyaxes", "zaxis")
# An element that gives only the first of these numbers keeps its class's others.
_PARTIAL = ("size", "friction", "stiffness", "damping", "gear", "gainprm", "biasprm")
_OWN_DEFAULTS = ("joint", "geom", "site", "mesh", "material", "equality")
_ACTUATORS = ("general", "motor", "position", "velocity", "intvelocity", "orientation", "pid", "damper", "cylinder")
_MOST_ATTRIBUTES = 200

Defaults = Mapping[str, Mapping[str, str]]  # attributes by the kind of element


class Source:
    """`compiler`, `option` and `flags` each hold the attributes of all such elements."""

    def __init__(self, root: Element, path: Path) -> None:
        self.root, self.folder = root, path.parent
        _include(root, path)
        for element in root.walk():
            if element.tag.startswith("xacro:"):
                element.refuse_xacro()
        self.compiler, self.option = (_together(root.all(tag), root) for tag in ("compiler", "option"))
        self.flags = _together(self.within("option"), root)
        self.degrees = word(self.compiler, "angle", ("degree", "radian")) == "degree"
        self.sequence = self.compiler.attributes.get("eulerseq", "xyz")
        if not re.fullmatch("[xyzXYZ]{3}", self.sequence):
            self.compiler.refuse("eulerseq is not three of the letters x, y, z, X, Y and Z; correct it")
        if word(self.compiler, "coordinate", ("local", "global")) == "global":
            self.compiler.refuse("global coordinates are no longer MJCF; load and save the file in MuJoCo 2.3.3")
        self._classes: dict[str, Defaults] = {MAIN: {}}
        for top in root.all("default"):
            self._add_classes(top)

    def within(self, section: str) -> list[Element]:
        """Return the elements in every section with this tag."""
        return [child for each in self.root.all(section) for child in each.children]

    def has(self, feature: str) -> bool:
        """Tell whether a feature of the simulation, such as "contact", is not disabled by a flag."""
        wider = {"spring": "passive", "damper": "passive", "gravity": "", "actuation": ""}.get(feature, "constraint")
        return all(word(self.flags, key, ("enable", "disable")) == "enable" for key in (feature, wider))

    def class_of(self, element: Element, key: str, inherited: str) -> str:
        """Return the class that an element's attribute names, or else the inherited one."""
        name = element.attributes.get(key) or inherited
        if name not in self._classes:
            element.refuse(f"there is no default class {name!r}; {suggest(name, self._classes)}")
        return name

    def filled(self, element: Element, kind: str, inherited: str = MAIN) -> Element:
        """Return an element with what its class gives it. An actuator comes in the terms of <general>."""
        defaults = self._classes[self.class_of(element, "class", inherited)].get(kind, {})
        return replace(element, attributes=_laid_over(defaults, element, kind))

    def _add_classes(self, top: Element) -> None:
        waiting = [(top, MAIN)]
        while waiting:
            element, parent = waiting.pop()
            name = MAIN if element is top else element.text("class")
            if element is not top and name in self._classes:
                element.refuse(f"another default class is called {name!r} too; rename one")
            own = dict(self._classes[parent])
            for child in element.children:
                kind = "actuator" if child.tag in _ACTUATORS else child.tag
                if kind in (*_OWN_DEFAULTS, "actuator"):
                    own[kind] = _laid_over(own.get(kind, {}), child, kind)
            self._classes[name] = self._classes[element.attributes.get("class", name)] = own
            waiting += [(child, name) for child in reversed(element.all("default"))]


def word(element: Element, key: str, choices: Collection[str]) -> str:
    """Return an attribute that is one of a few words, of which the first is the default."""
    found = element.attributes.get(key, next(iter(choices)))
    if found not in choices:
        element.refuse(f"{key} cannot be {found[:200]!r}; {suggest(found, choices)}")
    return found


def is_true(element: Element, key: str, default: bool = False) -> bool:
    """Return an attribute that is true or false."""
    return word(element, key, ("true", "false") if default else ("false", "true")) == "true"


def padded(element: Element, key: str, default: tuple[float, ...]) -> tuple[float, ...]:
    """Return an attribute that may give only its first numbers."""
    given = element.numbers(key, None, ())
    if len(given) > len(default):
        element.refuse(f"{key} has {len(given)} numbers; write at most {len(default)}")
    return given + default[len(given) :]


def amount(element: Element, key: str, default: tuple[float, ...] = (0.0,)) -> float:
    """Return the first number of an attribute, which may not be negative."""
    if (value := padded(element, key, default)[0]) < 0:
        element.refuse(f"its {key} is {value:g}; write zero or more")
    return value


def _together(elements: list[Element], root: Element) -> Element:
    attributes = {key: value for each in elements for key, value in each.attributes.items()}
    return replace(elements[-1] if elements else root, attributes=attributes)


def _laid_over(defaults: Mapping[str, str], element: Element, kind: str) -> dict[str, str]:
    own = {key: value for key, value in element.attributes.items() if value.strip()}
    for key in own.keys() & defaults.keys() & set(_PARTIAL):
        given = own[key].split(None, 10)
        own[key] = " ".join(given + defaults[key].split(None, 10)[len(given) : 10])
    displaced = ORIENTATIONS if own.keys() & set(ORIENTATIONS) else ()
    attributes = {key: value for key, value in defaults.items() if key not in displaced} | own
    if len(attributes) > _MOST_ATTRIBUTES:
        element.refuse(f"has over {_MOST_ATTRIBUTES} attributes; remove those that are not MJCF")
    return _as_general(replace(element, attributes=attributes)) if kind == "actuator" else attributes


def _as_general(element: Element) -> dict[str, str]:
    """Spell out a shortcut. A positive third bias stands for a damping ratio, as it does in MuJoCo."""
    attributes = dict(element.attributes)
    if element.tag in ("position", "orientation"):
        kp = element.number("kp", padded(element, "gainprm", (1.0,) * 10)[0])
        bias = -element.number("kv", -element.number("dampratio", padded(element, "biasprm", (0.0,) * 10)[2]))
        kinds = "so3" if element.tag == "orientation" else "affine"
        attributes |= {"gainprm": repr(kp), "biasprm": f"0 {-kp!r} {bias!r}", "biastype": kinds, "gaintype": "fixed"}
    elif element.tag != "general":
        attributes |= {"biastype": "none"} | ({"gainprm": "1"} if element.tag == "motor" else {})
    return {key: value for key, value in attributes.items() if key not in ("kp", "kv", "dampratio")}


def _include(root: Element, path: Path) -> None:
    """Put each included file's elements in the place of its <include>. A file may be included only once."""
    seen, size, count = {path.resolve()}, 0, 0
    for element in root.walk():  # which goes on into the children that are put in
        waiting, element.children = element.children[::-1], []
        while waiting:
            child = waiting.pop()
            if (count := count + 1) > MAX_XML_ELEMENTS:
                child.refuse(f"with its includes the file has over {MAX_XML_ELEMENTS} elements; split the model")
            if child.tag != "include":
                element.children.append(child)
                continue
            name = child.text("file")
            included = found(name, path.parent, Path(child.file).parent)
            if included is None:
                child.refuse(f"there is no file {name[:200]!r}; write its path from the folder of {path.name}")
            if included.resolve() in seen:
                child.refuse(f"{name!r} is included twice, or ends up including itself; remove one <include>")
            seen.add(included.resolve())
            if (size := size + included.stat().st_size) > MAX_INCLUDED_BYTES:
                child.refuse(f"the includes add up to over {MAX_INCLUDED_BYTES >> 20} MiB; split the model")
            waiting += read_xml(included, str(included)).children[::-1]


def found(name: str, *folders: Path) -> Path | None:
    """Return the file of this name in the first folder that has one."""
    return next((each for folder in folders if os.path.isfile(each := folder / name.replace("\\", "/"))), None)
