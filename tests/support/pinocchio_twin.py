"""The same mechanism in Pinocchio, copied from its twin in MuJoCo, and so with none of symcrab's geometry."""

import mujoco
import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from tests.support.mujoco_twin import JOINTS, Twin


def placement(position, quaternion):
    return pin.SE3(Rotation.from_quat(quaternion, scalar_first=True).as_matrix(), position)


def joint_model(kind, axis):
    """Return a joint, and the sign of its coordinate. One along an axis gets Pinocchio's fastest kind."""
    if kind in (JOINTS["free"], JOINTS["ball"]):
        return (pin.JointModelFreeFlyer if kind == JOINTS["free"] else pin.JointModelSpherical)(), 1
    family = "Prismatic" if kind == JOINTS["prismatic"] else "Revolute"
    if np.count_nonzero(axis) > 1:
        return getattr(pin, f"JointModel{family}Unaligned")(axis), 1
    along = np.flatnonzero(axis)[0]
    return getattr(pin, f"JointModel{family[0]}{'XYZ'[along]}")(), axis[along]


class PinocchioTwin:
    """Both libraries give a free base's speeds in its own frame, and turn a quaternion about its own axes."""

    def __init__(self, eq):
        twin = Twin.of(eq.model).compile(eq)
        source, self.model = twin.model, pin.Model()
        self.model.gravity.linear = source.opt.gravity
        self._q_index, self._q_sign = twin.q_index.copy(), twin.q_sign.copy()
        self._u_index, self._u_sign = twin.u_index, twin.u_sign.copy()
        seats = [(0, pin.SE3.Identity())]
        for body in map(source.body, range(1, source.nbody)):
            carrier, seat = seats[body.parentid[0]]
            seat = seat * placement(body.pos, body.quat)
            for joint in map(source.joint, range(body.jntadr[0], body.jntadr[0] + body.jntnum[0])):
                kind, q, u = mujoco.mjtJoint(joint.type[0]), joint.qposadr[0], joint.dofadr[0]
                model, sign = joint_model(kind, joint.axis)
                seat = pin.SE3.Identity() if kind == JOINTS["free"] else seat
                carrier, seat = self.model.addJoint(carrier, model, seat, joint.name), pin.SE3.Identity()
                self._q_sign[q] *= sign
                self._u_sign[u] *= sign
                if model.nq > 1:  # Pinocchio has a quaternion's scalar last
                    quaternion = slice(q + model.nq - 4, q + model.nq)
                    for each in (self._q_index, self._q_sign):
                        each[quaternion] = np.roll(each[quaternion], -1)
            inertia = pin.Inertia(body.mass[0], np.zeros(3), np.diag(body.inertia))
            self.model.appendBodyToJoint(carrier, inertia, seat * placement(body.ipos, body.iquat))
            seats.append((carrier, seat))
        self.model.armature = source.dof_armature
        self.data = self.model.createData()

    def arguments(self, q, u, tau):
        """Return symcrab's arrays in Pinocchio's order."""
        return q[self._q_index] * self._q_sign, u[self._u_index] * self._u_sign, tau[self._u_index] * self._u_sign

    def in_own_order(self, udot):
        """Return Pinocchio's rates, of shape (..., speeds), in symcrab's order."""
        return (udot * self._u_sign)[..., np.argsort(self._u_index)]

    def acceleration_jacobians(self, q, u, tau):
        """Return `computeABADerivatives`, in symcrab's order."""
        back, signs = np.argsort(self._u_index), np.outer(self._u_sign, self._u_sign)
        found = pin.computeABADerivatives(self.model, self.data, *self.arguments(q, u, tau))
        return [(np.atleast_2d(each) * signs)[np.ix_(back, back)] for each in found]
