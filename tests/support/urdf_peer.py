"""A URDF file as Pinocchio's own parser reads it, with its arrays in symcrab's order."""

import contextlib
import os
import xml.etree.ElementTree as ET
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pinocchio as pin


def example_robots():
    """Return the path of every URDF of the example-robot-data package, by its folder and name."""
    package = distribution("example-robot-data")
    paths = [Path(package.locate_file(each)) for each in package.files if each.suffix == ".urdf"]
    return {f"{path.parent.parent.name}/{path.stem}": path for path in sorted(paths)}


@contextlib.contextmanager
def _quiet():
    """The parser's complaints go straight to the file descriptor."""
    saved = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)


class UrdfPeer:
    """Pinocchio takes mimic joints as free here, and they are tied by projecting its equations."""

    def __init__(self, path, floating, speeds):
        with _quiet():
            root = (pin.JointModelFreeFlyer(), "base.free") if floating else ()
            self.model = model = pin.buildModelFromUrdf(str(path), *root)
        self.data, self._floating = model.createData(), floating
        self._hinges = speeds[6:] if floating else speeds
        self._joints = [model.joints[model.getJointId(name)] for name in self._hinges]
        self._order = [*range(6 * floating), *(joint.idx_v for joint in self._joints)]
        assert sorted(self._order) == list(range(model.nv))
        mimics = {
            joint.get("name"): (each.get("joint"), float(each.get("multiplier", 1)), float(each.get("offset", 0)))
            for joint in ET.parse(path).getroot().findall("joint")
            for each in joint.findall("mimic")
            if joint.get("name") in speeds
        }
        # speeds = spread @ independent ones, and likewise the angles, plus their offsets
        independent = [name for name in speeds if name not in mimics]
        self.spread, self._offsets = np.zeros((len(speeds), len(independent))), np.zeros(len(speeds))
        for row, name in enumerate(speeds):
            ratio = 1.0
            while name in mimics:
                name, multiplier, offset = mimics[name]
                self._offsets[row] += ratio * offset
                ratio *= multiplier
            self.spread[row, independent.index(name)] = ratio

    def random_state(self, random):
        """Return q, u and tau, with every mimic joint in step."""
        angles, u = (self.spread @ random.uniform(-1, 1, self.spread.shape[1]) for _ in range(2))
        q = angles + self._offsets
        if self._floating:
            turn = random.normal(size=4)
            q = np.r_[q[:3], turn / np.linalg.norm(turn), q[6:]]
        return q, u, random.normal(size=len(u)) * np.abs(np.diag(self._equations(q, u)[0]))

    def accelerations(self, q, u, tau):
        """Return the rates of u, and the condition number of the mass matrix at a diagonal of ones."""
        mass, bias = self._equations(q, u)
        mass, forcing = self.spread.T @ mass @ self.spread, self.spread.T @ (tau - bias)
        scale = 1 / np.sqrt(np.abs(np.diag(mass)))
        scaled = scale[:, None] * mass * scale
        return self.spread @ (scale * np.linalg.solve(scaled, scale * forcing)), np.linalg.cond(scaled)

    def arguments(self, q, u, tau):
        """Return symcrab's arrays in Pinocchio's order."""
        back = np.argsort(self._order)
        return self._configuration(q), u[back], tau[back]

    def in_own_order(self, udot):
        """Return Pinocchio's rates, of shape (..., speeds), in symcrab's order."""
        return udot[..., self._order]

    def position(self, q, link):
        pin.framesForwardKinematics(self.model, self.data, self._configuration(q))
        return self.data.oMf[self.model.getFrameId(link, pin.FrameType.BODY)].translation.copy()

    def _equations(self, q, u):
        pose, v = self._configuration(q), np.empty(len(u))
        v[self._order] = u
        mass = np.triu(pin.crba(self.model, self.data, pose))
        mass = (mass + np.triu(mass, 1).T)[np.ix_(self._order, self._order)]
        return mass, pin.nonLinearEffects(self.model, self.data, pose, v)[self._order]

    def _configuration(self, q):
        pose = pin.neutral(self.model)
        if self._floating:
            pose[:7] = [*q[:3], *q[4:7], q[3]]
        for joint, value in zip(self._joints, q[7 * self._floating :], strict=True):
            pose[joint.idx_q : joint.idx_q + joint.nq] = value if joint.nq == 1 else (np.cos(value), np.sin(value))
        return pose


def disagreement(eq, path, floating, states=3):
    """Return the worst relative error of `eq.accelerations` over seeded states, and the error that is allowed.

    That is 1e-9, or what rounding alone can do at the mass matrix's condition number if that is more.
    """
    peer, random = UrdfPeer(path, floating, list(eq.speeds)), np.random.default_rng(0)
    errors = []
    for _ in range(states):
        state = peer.random_state(random)
        expected, condition = peer.accelerations(*state)
        error = np.abs(eq.accelerations(*state) - expected).max() / np.abs(expected).max()
        errors.append((np.nan_to_num(error, nan=np.inf), max(1e-9, 10 * np.finfo(float).eps * condition)))
    return max(errors, key=lambda each: each[0] / each[1])
