"""Frames and mass distributions as numbers. A rotation matrix has the inner frame's axes as its columns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symcrab.model.many import cos, hypot, sin

Array = NDArray[np.float64]

IDENTITY: Array = np.eye(3)
ZERO: Array = np.zeros(3)
IDENTITY.flags.writeable = ZERO.flags.writeable = False


class Frame(NamedTuple):
    """A frame's origin [m] and rotation in an outer frame."""

    origin: Array = ZERO
    rotation: Array = IDENTITY

    def locate(self, position: Array) -> Array:
        """Return a position in this frame as one in the outer frame."""
        return position if self is SAME else self.origin + self.rotation @ position

    def then(self, inner: Frame) -> Frame:
        """Return a frame that is given in this one, in the outer frame."""
        return inner if self is SAME else Frame(self.locate(inner.origin), self.rotation @ inner.rotation)


SAME = Frame()


class Mass(NamedTuple):
    """A mass [kg], its centre [m], and its inertia tensor about that centre [kg m^2]."""

    mass: float = 0.0
    center: Array = ZERO
    inertia: Array = 0 * IDENTITY

    def placed(self, frame: Frame) -> Mass:
        """Return this distribution, which is given in `frame`, in the outer frame."""
        if frame is SAME:
            return self
        return Mass(self.mass, frame.locate(self.center), frame.rotation @ self.inertia @ frame.rotation.T)

    def inertia_about(self, point: Array) -> Array:
        """Return the inertia tensor about a point."""
        arm = self.center - point
        shifted: Array = self.inertia + self.mass * (arm @ arm * IDENTITY - np.outer(arm, arm))
        return shifted

    def joined(self, other: Mass) -> Mass:
        """Return the two as one rigid body."""
        if other.mass == 0:
            return self._replace(inertia=self.inertia + other.inertia)
        mass = self.mass + other.mass
        center = self.center + other.mass / mass * (other.center - self.center)
        return Mass(mass, center, self.inertia_about(center) + other.inertia_about(center))


def unit(vector: Sequence[float]) -> Array:
    """Return a vector scaled to length one."""
    return np.asarray(np.array(vector) / hypot(*vector))


def rotation_from_angles(angles: Sequence[float]) -> Array:
    """Return the turn by roll about x, then pitch about y, then yaw about z, all axes of the outer frame."""
    if not any(angles):
        return IDENTITY
    (cr, sr), (cp, sp), (cy, sy) = ((cos(angle), sin(angle)) for angle in angles)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def angles_from_rotation(rotation: Array) -> tuple[float, float, float]:
    """Return the roll, pitch and yaw of a rotation. They give it back to rounding, at a quarter turn of pitch too."""
    level = math.hypot(rotation[0, 0], rotation[1, 0])
    yaw = math.atan2(rotation[1, 0], rotation[0, 0]) if level > 1e-16 else 0.0
    across = math.cos(yaw) * rotation[1] - math.sin(yaw) * rotation[0]  # the middle row, with the yaw undone
    return math.atan2(-across[2], across[1]) + 0.0, math.atan2(-rotation[2, 0], level) + 0.0, yaw + 0.0


def quaternion_from_angles(angles: Sequence[float]) -> tuple[float, float, float, float]:
    """Return the same turn as `rotation_from_angles`, as (w, x, y, z)."""
    (cr, sr), (cp, sp), (cy, sy) = ((cos(angle / 2), sin(angle / 2)) for angle in angles)
    return (
        cr * cp * cy + sr * sp * sy,
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
    )


_CROSS = np.cross(IDENTITY[None, :], IDENTITY[:, None]).transpose(2, 0, 1).reshape(3, 9)  # v @ this is v's skew matrix


def rotation_from_quaternion(quaternion: Array) -> Array:
    """Return the rotations (..., 3, 3) of quaternions (..., 4), as (w, x, y, z) of any length but zero."""
    quaternion = quaternion / np.linalg.norm(quaternion, axis=-1, keepdims=True)
    skew = (quaternion[..., 1:] @ _CROSS).reshape(*quaternion.shape[:-1], 3, 3)
    rotations: Array = IDENTITY + 2 * (quaternion[..., :1, None] * skew + skew @ skew)
    return rotations


def aligned(axis: int, direction: Array) -> Array:
    """Return a rotation whose column `axis` is the unit vector `direction`, and is as near the identity as suits."""
    if direction[axis] == 1 and not direction[axis - 1] and not direction[axis - 2]:
        return IDENTITY
    start = IDENTITY.copy()
    if direction[axis] < 0:  # half a turn first, since the shortest way is ill-defined near the opposite
        start[:, [axis, (axis + 1) % 3]] *= -1
    halfway = start[:, axis] + direction
    shortest = (
        IDENTITY - np.outer(halfway, halfway) / (1 + abs(direction[axis])) + 2 * np.outer(direction, start[:, axis])
    )
    rotation: Array = shortest @ start
    return rotation
