"""MuJoCo's crab: the twin with ground contacts and position servos, replaying the joint targets of a run."""

import mujoco
import numpy as np
from mujoco import rollout

from tests.support.mujoco_twin import Twin

STEP = 1e-3
# MuJoCo has no point contact, so a foot is a sphere this small [m].
FOOT_RADIUS = 1e-4


class MujocoWalk:
    """`run` must be sampled at every step of 1 ms."""

    def __init__(self, eq, run, solver="NEWTON", cone="PYRAMIDAL", jacobian="AUTO", tolerance=1e-8, islands=True):
        parameters = eq.model.parameters
        twin = Twin.of(eq.model)
        spec, option = twin.spec, twin.spec.option
        option.timestep, option.integrator, option.tolerance = STEP, mujoco.mjtIntegrator.mjINT_DISCRETE, tolerance
        option.solver = getattr(mujoco.mjtSolver, f"mjSOL_{solver}")
        option.cone = getattr(mujoco.mjtCone, f"mjCONE_{cone}")
        option.jacobian = getattr(mujoco.mjtJacobian, f"mjJAC_{jacobian}")
        if not islands:
            option.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND

        # Only pairs with the ground can collide, as in symcrab.
        surface = {"group": 1, "friction": [parameters["ground.friction"], 0, 0], "solref": [0.004, 1]}
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], contype=0, conaffinity=1, **surface)
        for site in spec.sites:
            geom = site.parent.add_geom(pos=site.pos, contype=1, conaffinity=0, size=[FOOT_RADIUS, 0, 0], **surface)
            if site.name == "carapace":
                geom.type = mujoco.mjtGeom.mjGEOM_ELLIPSOID
                geom.size = [parameters[f"bodies.carapace.points.carapace.size.{axis}"] / 2 for axis in "xyz"]
            elif site.name.endswith("knee"):
                geom.size = [parameters["legs.R1.merus.points.knee.radius"], 0, 0]
        for site in spec.sites:
            spec.delete(site)
        for name in run["joint"].values:
            servo = spec.add_actuator(target=str(name), trntype=mujoco.mjtTrn.mjTRN_JOINT)
            servo.set_to_position(kp=parameters["control.kp"], kv=parameters["control.kd"])

        self.twin = twin.compile(eq)
        twin.set_state(run["q"].values[0], run["u"].values[0])
        twin.data.qpos[2] += FOOT_RADIUS
        kind = mujoco.mjtState.mjSTATE_FULLPHYSICS
        self._start = np.empty((1, mujoco.mj_stateSize(twin.model, kind)))
        mujoco.mj_getState(twin.model, twin.data, self._start[0], kind)
        self._targets = np.ascontiguousarray(run["target"].values[None, :-1])
        self._states = np.empty((1, self._targets.shape[1], self._start.shape[1]))

    def __call__(self):
        """Walk in MuJoCo's compiled loop, and return how far the base moved along x, y and z [m]."""
        rollout.rollout(self.twin.model, self.twin.data, self._start, self._targets, state=self._states)
        return self._states[0, -1, 1:4] - self._start[0, 1:4]
