"""A whole legged model in one `KanesMethod`, written as a user of SymPy would write it.

It takes the crab's kind of model: an ellipsoid, free or welded, with limbs of cylinders on hinges.
"""

import sympy as sp
from sympy.physics import mechanics as me


class StockKane:
    def __init__(self, tables):
        self.constants, self.q, self.u = {}, [], []
        self._world, self._rates, self._bodies = me.ReferenceFrame("N"), [], []
        (base,) = tables["bodies"].values()
        frame, center = self._base(base)
        for limbs in tables["limbs"].values():
            for name, limb in limbs["each"].items():
                self._leg(name, limb, frame, center)
        gravity = self._constant("g", 9.81)
        self.kane = me.KanesMethod(self._world, self.q, self.u, self._rates)
        weights = [(body.masscenter, -body.mass * gravity * self._world.z) for body in self._bodies]
        self.kane.kanes_equations(self._bodies, weights)

    def functions(self):
        """Return the mass matrix and the forcing as one function of q and u."""
        matrices = [self.kane.mass_matrix, self.kane.forcing]
        plain = {each: sp.Symbol(each.name) for each in self.q + self.u}
        arguments = [[plain[each] for each in self.q], [plain[each] for each in self.u], list(self.constants)]
        evaluate = sp.lambdify(arguments, [me.msubs(each, plain) for each in matrices], cse=True, docstring_limit=0)
        return lambda q, u: evaluate(q, u, list(self.constants.values()))

    def _constant(self, name, value):
        self.constants[sp.Symbol(name)] = value
        return sp.Symbol(name)

    def _base(self, table):
        world, frame, center = self._world, me.ReferenceFrame("B"), me.Point("Bo")
        if table["joint"]["type"] == "welded":
            center.set_vel(world, 0)
            return world, center
        self.q += me.dynamicsymbols("x y z e0:4")
        self.u += me.dynamicsymbols("v1:4 w1:4")
        frame.orient_quaternion(world, self.q[3:])
        frame.set_ang_vel(world, sum(w * axis for w, axis in zip(self.u[3:], frame, strict=True)))
        center.set_vel(world, sum(v * axis for v, axis in zip(self.u[:3], frame, strict=True)))
        self._rates += [x.diff() - center.vel(world).dot(axis) for x, axis in zip(self.q, world, strict=False)]
        self._rates += me.kinematic_equations(self.u[3:], self.q[3:], "quaternion")
        mass = self._constant("m", table["mass"])
        a, b, c = (self._constant(name, size / 2) for name, size in zip("abc", table["size"], strict=True))
        inertia = mass / 5 * me.inertia(frame, b**2 + c**2, a**2 + c**2, a**2 + b**2)
        self._bodies.append(me.RigidBody("base", center, frame, mass, (inertia, center)))
        return frame, center

    def _leg(self, leg, limb, base, center):
        side = -1 if limb.get("mirror") == "x" else 1
        x, y, z = (self._constant(f"{leg}_{axis}", value) for axis, value in zip("xyz", limb["position"], strict=True))
        parent = base.orientnew(
            f"{leg}_hip", "Axis", (side * self._constant(f"{leg}_fan", limb["orientation"][2]), base.z)
        )
        joint = center.locatenew(f"{leg}_hip", side * x * base.x + y * base.y + z * base.z)
        joint.v2pt_theory(center, self._world, base)
        for segment, table in limb["bodies"].items():
            name = f"{leg}_{segment}"
            q, u = me.dynamicsymbols(f"q_{name} u_{name}")
            self.q.append(q)
            self.u.append(u)
            self._rates.append(q.diff() - u)
            axis = side * (parent.z if table["joint"]["axis"] == [0, 0, 1] else parent.y)
            frame = parent.orientnew(name, "Axis", (q, axis))
            frame.set_ang_vel(parent, u * axis)
            mass, length, radius = (self._constant(f"{name}_{key}", table[key]) for key in ("mass", "length", "radius"))
            middle = joint.locatenew(f"{name}_center", side * length / 2 * frame.x)
            end = joint.locatenew(f"{name}_end", side * length * frame.x)
            for point in (middle, end):
                point.v2pt_theory(joint, self._world, frame)
            across = mass * (3 * radius**2 + length**2) / 12
            inertia = me.inertia(frame, mass * radius**2 / 2, across, across)
            self._bodies.append(me.RigidBody(name, middle, frame, mass, (inertia, middle)))
            parent, joint = frame, end
