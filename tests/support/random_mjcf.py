"""Random MJCF that uses every way to say a thing. It knows nothing of symcrab."""

import numpy as np

PRIMITIVES = ("sphere", "capsule", "cylinder", "box", "ellipsoid")
CLASSES = ("outer", "inner", "other")


def element(tag, inside="", **attributes):
    def text(value):
        return value if isinstance(value, str) else " ".join(map(repr, np.ravel(value).tolist()))

    pairs = "".join(f' {key.rstrip("_")}="{text(value)}"' for key, value in attributes.items())
    return f"<{tag}{pairs}>{inside}</{tag}>\n"


class RandomMjcf:
    """`text` is a file with so many bodies. Each has a site, named after its number."""

    def __init__(self, seed, bodies):
        self._random, self._left, self._count = np.random.default_rng(seed), bodies, 0
        self._degrees = self._chance()
        compiler = self._some(
            0.3,
            eulerseq="".join(self._random.choice(list("xyzXYZ"), 3)),
            inertiafromgeom="true",
            inertiagrouprange=[0, 3],
            boundmass=2.0,
            boundinertia=0.02,
            settotalmass=7.0,
        )
        compiler |= {"balanceinertia": "true"} | ({} if self._degrees else {"angle": "radian"})
        outer = self._defaults() + element("default", self._defaults(), class_="inner")
        classes = element("default", outer, class_="outer") + element("default", self._defaults(), class_="other")
        sizes = element("geom", size=self._sizes(3))
        sections = [
            element("compiler", **compiler),
            element("option", gravity=self._vector(5)),
            element("default", classes + sizes + element("joint", **self._some(0.5, armature=0.05))),
            element("worldbody", self._body(top=True)),
        ]
        self.text = element("mujoco", "".join(self._random.permutation(sections)))

    def _chance(self, odds=0.5):
        return self._random.random() < odds

    def _some(self, odds, **attributes):
        return {key: value for key, value in attributes.items() if self._chance(odds)}

    def _vector(self, scale=1.0, count=3):
        return scale * self._random.normal(size=count)

    def _sizes(self, count):
        return self._random.uniform(0.05, 0.2, count)

    def _angle(self):
        return self._random.uniform(-1, 1) * (100 if self._degrees else 2)

    def _turn(self):
        ways = {
            "quat": self._vector(count=4),
            "axisangle": [*self._vector(), self._angle()],
            "euler": [self._angle() for _ in range(3)],
            "xyaxes": self._vector(count=6),
            "zaxis": self._vector() if self._chance(0.7) else [0, 0, -2],
        }
        way = self._random.choice([*ways, "none"])
        return {} if way == "none" else {way: ways[way]}

    def _class(self, key):
        return self._some(0.3, **{key: str(self._random.choice(CLASSES))})

    def _laws(self):
        amounts = {key: self._random.uniform(0.01, 0.3) for key in ("armature", "damping", "frictionloss")}
        return self._some(0.3, **amounts, pos=self._vector(0.1), ref=self._angle() / 50, springref=self._angle())

    def _solid(self):
        shell = str(self._random.choice(["true", "false"]))
        size = self._sizes(self._random.integers(1, 4))
        return self._some(0.3, size=size, density=300, mass=1.5, shellinertia=shell) | self._turn()

    def _defaults(self):
        site = element("site", **self._some(0.5, pos=self._vector(0.1)))
        return element("joint", **self._laws()) + element("geom", **self._solid()) + site

    def _framed(self, inside):
        while self._chance(0.25):
            inside = element("frame", inside, pos=self._vector(0.1), **self._turn(), **self._class("childclass"))
        return inside

    def _geom(self, group):
        kind = str(self._random.choice(PRIMITIVES))
        along = kind != "sphere" and self._chance(0.4)
        place = {"fromto": self._vector(0.2, 6)} if along else self._some(0.7, pos=self._vector(0.1))
        return self._framed(element("geom", type=kind, group=group, **place, **self._solid(), **self._class("class")))

    def _inertial(self):
        if self._chance():
            inertia = {"fullinertia": [*self._random.uniform(0.05, 0.06, 3), *self._vector(0.003)]}
        else:
            inertia = {"diaginertia": self._random.uniform(0.01, 0.06, 3), **self._turn()}
        return self._framed(element("inertial", pos=self._vector(0.1), mass=self._random.uniform(1, 3), **inertia))

    def _joints(self, top):
        if top and self._chance(0.4):
            return element("freejoint")
        choices = [
            "hinge",
            "slide",
            "ball",
            "slide hinge",
            "hinge hinge",
            "hinge slide",
            "slide ball",
            *[""] * (not top),
        ]
        joints = ""
        for number, kind in enumerate(self._random.choice(choices).split()):
            own = self._some(0.5, name=f"joint {self._count}.{number}") | self._laws() | self._class("class")
            if kind != "ball":
                own |= self._some(1.0 if number else 0.7, axis=self._vector())
                own |= self._some(0.4, range=[-3.0, 4.0], stiffness=2.5) | self._some(0.2, limited="false")
            joints += self._framed(element("joint", type=kind, **own))
        return joints

    def _body(self, top=False):
        self._left, self._count = self._left - 1, self._count + 1
        name = self._some(0.5, name=f"part {self._count}")
        site = element("site", name=f"site {self._count}", **self._some(0.5, pos=self._vector(0.1)))
        joints = self._joints(top)
        inside = joints + self._framed(site) + (self._inertial() if self._chance(0.4) else "") + self._geom(0)
        inside += "".join(self._geom(self._random.integers(6)) for _ in range(self._random.integers(3)))
        while self._left and (top or self._chance(0.7)):
            inside += self._body()
        place = {"pos": self._vector(0.3), **self._turn()}
        return self._framed(element("body", inside, **name, **place, **self._class("childclass")))
