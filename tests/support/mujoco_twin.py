"""The same mechanism in MuJoCo, built from a model's tables with none of symcrab's geometry.

MuJoCo works out the inertia of every shape that it has, and mirrors limbs by a convention of its own:
reflected frames with one axis reversed, and reversed hinges.
"""

from dataclasses import dataclass, field

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

GEOMS = {
    "sphere": mujoco.mjtGeom.mjGEOM_SPHERE,
    "cylinder": mujoco.mjtGeom.mjGEOM_CYLINDER,
    "box": mujoco.mjtGeom.mjGEOM_BOX,
    "ellipsoid": mujoco.mjtGeom.mjGEOM_ELLIPSOID,
}
JOINTS = {
    "revolute": mujoco.mjtJoint.mjJNT_HINGE,
    "universal": mujoco.mjtJoint.mjJNT_HINGE,
    "prismatic": mujoco.mjtJoint.mjJNT_SLIDE,
    "ball": mujoco.mjtJoint.mjJNT_BALL,
    "free": mujoco.mjtJoint.mjJNT_FREE,
}


def unit(vector):
    return np.array(vector, dtype=float) / np.linalg.norm(vector)


def quaternion(matrix):
    return Rotation.from_matrix(matrix).as_quat(scalar_first=True)


def turned(angles):
    return Rotation.from_euler("xyz", angles).as_matrix()


def tip(table):
    return (
        np.array(table.get("offset", [0.0] * 3)) + table["length"] * unit(table.get("direction", [1, 0, 0]))
        if "length" in table
        else np.zeros(3)
    )


@dataclass
class Twin:
    """`spec` can be added to before `compile`. `mirror` is a limb's reflection, by body name."""

    spec: mujoco.MjSpec = field(default_factory=mujoco.MjSpec)
    mirror: dict = field(default_factory=dict)

    @classmethod
    def of(cls, model):
        twin, tables = cls(), model.to_dict()
        twin.spec.compiler.degree = False
        twin.spec.compiler.inertiagrouprange = [0, 0]
        twin.spec.option.gravity = tables.get("gravity", [0, 0, -9.81])
        twin._add_bodies(tables.get("bodies", {}), "", None)
        for limbs in tables.get("limbs", {}).values():
            for name, limb in limbs["each"].items():
                twin._add_bodies(limb["bodies"], f"{name}.", limb)
        return twin

    @classmethod
    def of_mjcf(cls, spec):
        """Return MuJoCo's own reading of a file, with the laws off that the bare mechanism lacks."""
        bits = mujoco.mjtDisableBit
        spec.option.disableflags |= bits.mjDSBL_SPRING | bits.mjDSBL_DAMPER | bits.mjDSBL_ACTUATION
        return cls(spec, {joint.name: 1.0 for joint in spec.joints})

    def _add_bodies(self, tables, prefix, limb):
        flip = np.diag([-1.0 if limb and limb.get("mirror") == axis else 1.0 for axis in "xyz"])
        previous = None
        for name, table in tables.items():
            parent = table.get("parent", previous)
            previous = name
            position = table.get("position", "tip")
            if position == "tip":
                position = tip(tables[parent]) if parent in tables else np.zeros(3)
            rotation = turned(table.get("orientation", [0, 0, 0]))
            if parent in tables:
                parent = prefix + parent
            elif limb:
                mount = turned(limb.get("orientation", [0, 0, 0]))
                parent, position, rotation = (
                    limb["parent"],
                    limb.get("position", 0) + mount @ position,
                    mount @ rotation,
                )
            body = self.spec.body(parent or "world").add_body(
                name=prefix + name, pos=flip @ position, quat=quaternion(flip @ rotation @ flip)
            )
            self._add_joints(body, table["joint"], prefix, name, flip)
            self._add_mass(body, table, flip)
            for point_name, point in table.get("points", {}).items():
                where = point.get("position", [0, 0, 0])
                full_name = prefix[:-1] if limb and point_name == "foot" else prefix + point_name
                body.add_site(name=full_name, pos=flip @ (tip(table) if where == "tip" else where))

    def _add_joints(self, body, joint, prefix, name, flip):
        kind = joint["type"]
        name = prefix + joint.get("name", "base" if kind == "free" else name)
        if kind in ("ball", "free"):
            body.add_joint(name=name, type=JOINTS[kind], armature=joint.get("armature", 0))
            self.mirror[name] = np.linalg.det(flip) * np.diag(flip)
        for number, key in enumerate(("", "second_"), start=1):
            if f"{key}axis" in joint:
                body.add_joint(
                    name=f"{name}.{number}" if kind == "universal" else name,
                    type=JOINTS[kind],
                    axis=flip @ unit(joint[f"{key}axis"]) * (1 if kind == "prismatic" else np.linalg.det(flip)),
                    armature=joint.get("armature", 0),
                    range=joint.get(f"{key}limits", [0, 0]),
                )

    def _add_mass(self, body, table, flip):
        shape, offset = table.get("shape"), np.array(table.get("offset", [0.0] * 3))
        if shape in GEOMS:
            geom = body.add_geom(type=GEOMS[shape], contype=0, conaffinity=0)
            if "mass" in table:
                geom.mass = table["mass"]
            else:
                geom.density = table["density"]
            geom.size = np.array(table["size"]) / 2 if "size" in table else [table["radius"], 0, 0]
            if shape == "cylinder":
                geom.fromto = [*flip @ offset, *flip @ tip(table)]
            else:
                geom.pos = flip @ offset
        elif table["mass"]:
            if shape:
                raise NotImplementedError(f"MuJoCo has no {shape}")
            xx, yy, zz, xy, xz, yz = table["inertia"]
            # MuJoCo's own diagonalisation stops at about 1e-7.
            moments, axes = np.linalg.eigh(flip @ np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]) @ flip)
            body.explicitinertial, body.mass, body.inertia = True, table["mass"], moments
            body.ipos = flip @ table.get("center_of_mass", np.zeros(3))
            body.iquat = quaternion(axes * np.linalg.det(axes))

    def compile(self, eq):
        """Build the MuJoCo model, and match its coordinates to those of `eq` by name."""
        self.model = self.spec.compile()
        self.data = mujoco.MjData(self.model)
        self.q_index, self.q_sign = np.zeros(self.model.nq, int), np.ones(self.model.nq)
        self.u_index, self.u_sign = np.zeros(self.model.nv, int), np.ones(self.model.nv)
        self.floats = False
        for number in range(self.model.njnt):
            joint = self.model.joint(number)
            q, u, kind = joint.qposadr[0], joint.dofadr[0], joint.type[0]
            if kind == JOINTS["free"]:
                self.floats = True
                self.q_index[:7], self.u_index[:6] = range(7), range(6)
            elif kind == JOINTS["ball"]:
                self.q_index[q : q + 4] = eq.coordinates.index(f"{joint.name}.qw") + np.arange(4)
                self.u_index[u : u + 3] = eq.speeds.index(f"{joint.name}.wx") + np.arange(3)
                self.q_sign[q + 1 : q + 4] = self.u_sign[u : u + 3] = self.mirror[joint.name]
            else:
                self.q_index[q], self.u_index[u] = eq.coordinates.index(joint.name), eq.speeds.index(joint.name)
        return self

    def set_state(self, q, u, tau=None):
        """MuJoCo holds a free base's linear velocity and force in the world frame."""
        data = self.data
        data.qpos, data.qvel = q[self.q_index] * self.q_sign, u[self.u_index] * self.u_sign
        data.qfrc_applied = 0 if tau is None else tau[self.u_index] * self.u_sign
        if self.floats:
            base = Rotation.from_quat(q[3:7], scalar_first=True)
            data.qvel[:3], data.qfrc_applied[:3] = base.apply(data.qvel[:3]), base.apply(data.qfrc_applied[:3])

    def accelerations(self, q, u, tau=None):
        """Return the bare mechanism's accelerations, in symcrab's order and frames."""
        self.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        self.set_state(q, u, tau)
        mujoco.mj_forward(self.model, self.data)
        udot = np.empty(len(u))
        udot[self.u_index] = self.data.qacc * self.u_sign
        if self.floats:
            udot[:3] = Rotation.from_quat(q[3:7], scalar_first=True).inv().apply(udot[:3]) - np.cross(u[3:6], u[:3])
        return udot

    def momenta(self, q, u):
        """Return the linear momentum, the angular momentum about the centre of mass, and the energy."""
        model, data = self.model, self.data
        self.set_state(q, u)
        for stage in (mujoco.mj_forward, mujoco.mj_subtreeVel, mujoco.mj_energyPos, mujoco.mj_energyVel):
            stage(model, data)
        return model.body_subtreemass[0] * data.subtree_linvel[0], data.subtree_angmom[0].copy(), data.energy.sum()
