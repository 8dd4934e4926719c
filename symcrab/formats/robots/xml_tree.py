"""Read XML into elements that know their lines, with no entity expanded and nothing fetched."""

from __future__ import annotations

import codecs
import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from symcrab.errors import InputError
from symcrab.formats.files import decoded, read_limited
from symcrab.limits import MAX_MAGNITUDE, MAX_XML_DEPTH, MAX_XML_ELEMENTS

# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.-]+)["']""")
_EBCDIC = "<?xml".encode("cp037")
_ALIASES = {"windows-31j": "cp932", "x-sjis": "cp932", "windows-874": "cp874"}  # names that Python lacks
XACRO = re.compile(r"\$\{|\$\((?:arg|eval|env|optenv) ")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")


@dataclass(eq=False)
class Element:
    """An element. `tag` keeps its prefix, as in `xacro:macro`, unless that is the root's. `file` is for messages."""

    tag: str
    attributes: dict[str, str]
    file: str
    line: int
    children: list[Element] = field(default_factory=list)
    content: str = ""  # the start of the text between its tags

    @property
    def place(self) -> str:
        """The file, the line and the element, as a message begins."""
        name = self.attributes.get("name")
        return f"{self.file}: line {self.line}: " + (f"{self.tag} {name[:200]!r}" if name else f"<{self.tag}>")

    def refuse(self, problem: str) -> NoReturn:
        """Raise the error for a fault here. `problem` should end in its remedy."""
        raise InputError(f"{self.place}: {problem}")

    def refuse_xacro(self) -> NoReturn:
        """Raise the error for a macro that was left in the file."""
        self.refuse(f"is unexpanded xacro; expand the file first: xacro {Path(self.file).name} -o expanded.xml")

    def all(self, tag: str) -> list[Element]:
        """Return the children with this tag."""
        return [child for child in self.children if child.tag == tag]

    def one(self, tag: str) -> Element | None:
        """Return the child with this tag, of which there may not be two."""
        found = self.all(tag)
        if len(found) > 1:
            self.refuse(f"has a second <{tag}> on line {found[1].line}; remove one")
        return found[0] if found else None

    def walk(self) -> Iterator[Element]:
        """Yield this element and all within it, in the file's order."""
        waiting = [self]
        while waiting:
            yield (element := waiting.pop())
            waiting += reversed(element.children)

    def text(self, key: str) -> str:
        """Return an attribute that must be there."""
        if not self.attributes.get(key):
            self.refuse(f"has no {key!r}; add it")
        return self.attributes[key]

    def numbers(self, key: str, count: int | None, default: tuple[float, ...] | None = None) -> tuple[float, ...]:
        """Return an attribute's `count` finite numbers, or with None all that it has. With no default it is needed."""
        if key not in self.attributes and default is not None:
            return default
        words = self.text(key).split()
        shown = f"{key}={reprlib.repr(self.attributes[key])}"
        if not all(map(_NUMBER.fullmatch, words)) or count not in (None, len(words)):
            if XACRO.search(self.attributes[key]):
                self.refuse_xacro()
            wanted = "a number" if count == 1 else f"{count or 'some'} numbers between spaces"
            self.refuse(f"{shown} is not {wanted}; write finite numbers with a decimal point, and no comma or unit")
        values = tuple(map(float, words))
        if any(abs(value) > MAX_MAGNITUDE for value in values):
            self.refuse(f"{shown} is beyond {MAX_MAGNITUDE:g}, which is the limit; write a smaller number")
        return values

    def number(self, key: str, default: float | None = None) -> float:
        """Return an attribute's one number."""
        return self.numbers(key, 1, None if default is None else (default,))[0]


def read_xml(path: Path, shown: str) -> Element:
    """Return the root of a file. Messages call the file `shown`."""
    text = _text(read_limited(path, shown), shown)
    body = text.lstrip()  # XML allows nothing before its declaration, but people leave an empty line there
    skipped = text[: len(text) - len(body)].count("\n")
    parser = expat.ParserCreate("utf-8")  # without namespaces: robot files often use prefixes that they never declare
    top = Element("", {}, shown, 0)
    open_elements, count, prefix = [top], 0, ""

    def refuse(problem: str) -> NoReturn:
        raise InputError(f"{shown}: line {parser.CurrentLineNumber + skipped}: {problem}")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count, prefix
        count += 1
        if count > MAX_XML_ELEMENTS or len(open_elements) > MAX_XML_DEPTH:
            refuse(f"the limits are {MAX_XML_ELEMENTS} elements, nested {MAX_XML_DEPTH} deep; split the model")
        if count == 1:
            prefix = "".join(tag.rpartition(":")[:2])
        element = Element(tag.removeprefix(prefix), attributes, shown, parser.CurrentLineNumber + skipped)
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def characters(data: str) -> None:
        open_elements[-1].content = (open_elements[-1].content + data.strip())[:200]

    def doctype(_: str, system: str | None, __: str | None, has_declarations: int) -> None:
        if system or has_declarations:
            refuse("the DOCTYPE may declare entities, which are never expanded; write them out, and remove it")

    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: open_elements.pop()
    parser.StartDoctypeDeclHandler, parser.CharacterDataHandler = doctype, characters
    try:
        parser.Parse(body.encode("utf-8", "surrogatepass"), True)
    except expat.ExpatError as error:
        raise InputError(
            f"{shown}: line {error.lineno + skipped}: is not valid XML: {expat.ErrorString(error.code)}; "
            "check that the file is whole, and that its tags and quotes are closed"
        ) from None
    return top.children[0]


def _text(data: bytes, shown: str) -> str:
    """Decode by the first bytes, and else by the declaration. An editor often leaves a stale declaration."""
    encoding = next(
        (each for each in _WIDE_ENCODINGS for first in "\ufeff<" if data.startswith(first.encode(each))), ""
    )
    is_ebcdic = data.startswith(_EBCDIC)  # whose code pages agree on the characters of a declaration
    if not encoding and (declared := _DECLARED.match(data[:300].decode("cp037").encode() if is_ebcdic else data)):
        name = declared[1].decode()
        try:
            encoding = codecs.lookup(_ALIASES.get(name.lower(), name)).name
            reads_itself = data[: declared.end()].decode(encoding, "replace") == declared[0].decode("latin-1")
        except (LookupError, UnicodeError):
            raise InputError(f"{shown}: line 1: the encoding {name!r} is unknown; save the file as UTF-8") from None
        if not reads_itself or encoding.startswith("utf-8"):
            encoding = ""
    try:
        text = data.decode(encoding) if encoding else decoded(data, shown)
    except UnicodeError:
        text = decoded(data, shown)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
