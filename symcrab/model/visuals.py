"""What a body looks like, where that is not its shape. Nothing here reaches the dynamics."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import model_validator

from symcrab.model.fields import Quantity, Table, Triple
from symcrab.model.structure import AXES

DIMENSIONS = {
    "box": ("size",),
    "sphere": ("radius",),
    "cylinder": ("radius", "length"),
    "capsule": ("radius", "length"),
    "ellipsoid": ("size",),
    "mesh": ("mesh",),
}


class Visual(Table):
    """A solid centred on `position`, in its body's frame. A cylinder or a capsule lies along its own z."""

    shape: Literal["box", "sphere", "cylinder", "capsule", "ellipsoid", "mesh"]
    size: Annotated[Triple | None, Quantity("m", "positive", AXES)] = None
    radius: Annotated[float | None, Quantity("m", "positive")] = None
    length: Annotated[float | None, Quantity("m", "positive")] = None  # a capsule's is without its caps
    mesh: str | None = None
    scale: Annotated[Triple, Quantity("", components=AXES)] = (1.0, 1.0, 1.0)
    position: Annotated[Triple, Quantity("m", components=AXES)] = (0.0, 0.0, 0.0)
    orientation: Annotated[Triple, Quantity("rad", components=("roll", "pitch", "yaw"))] = (0.0, 0.0, 0.0)
    color: Annotated[tuple[float, ...] | None, Quantity("", "not negative", ("red", "green", "blue", "opacity"))] = None

    def unused_keys(self) -> frozenset[str]:
        used = {*DIMENSIONS[self.shape], *(["scale"] if self.shape == "mesh" else [])}
        return frozenset({"size", "radius", "length", "mesh", "scale"} - used)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.refuse_unused_keys(f"a {self.shape}")
        for key in DIMENSIONS[self.shape]:
            if getattr(self, key) is None:
                raise ValueError(f"a {self.shape} needs {key!r}")
        if self.color and max(self.color) > 1:
            raise ValueError(f"the color {list(self.color)} has a part above 1; write each from 0 to 1")
        return self
