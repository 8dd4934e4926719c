"""Describe a model's equations for export. Nothing else there reads a Machine, a Model or a Structure."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, cast

from symcrab.api.calculus.arrow import arrow_directions
from symcrab.api.calculus.derivatives import TIME, is_tree
from symcrab.api.calculus.slopes import Slopes, fields_of, singly, suffixed
from symcrab.api.equations import Equations
from symcrab.api.integrate import SPEED_BOUND
from symcrab.api.machine import Machine
from symcrab.backends.portable import description as d
from symcrab.backends.portable.description import Argument, Function, Listing, Place, Port, Workspace
from symcrab.backends.portable.interpreter import Interpreter
from symcrab.backends.portable.memory import Memory
from symcrab.derivation import derivatives
from symcrab.derivation.programs import derive
from symcrab.model.model import Model
from symcrab.model.structure import AXES, QUATERNION
from symcrab.program.ir import Module
from symcrab.program.roles import SEED, SLOPE, in_role

_STEP = "world_step"  # which the pure functions take as zero
_CONVENTIONS = (
    "SI units and radians; the world's z is up. q follows the coordinates; u, udot and tau follow the speeds; "
    "x follows the states. A free joint has its position in the world, a quaternion (w, x, y, z) of any length but "
    "zero, and its velocity and angular velocity along its body's own axes. M(q) udot = f(q, u) + tau is the bare "
    "mechanism: inertia, gravity and tau. Loops act in the accelerations, but M, f and the inverse dynamics are those "
    "of the tree. rhs adds damping, stops, contact and control."
)


class _InterpretedMachine(Machine):
    """Finds the start with no compiler."""

    def _load(self, force: bool) -> None:
        self.laid_out = Memory("dynamics", derive(self.lanes.structure), self.lanes.counts, blocked=True)
        interpreter = Interpreter(self.laid_out)
        self.module, self.layout = cast(Any, interpreter), self.laid_out.layout
        self.programs = {name: cast(Any, partial(interpreter.run, name)) for name in interpreter.OPERATIONS}


class _InterpretedEquations(Equations):
    _machine_type = _InterpretedMachine


def describe(model: Model, scenario: str | None, whole: bool) -> d.Description:
    """Return the dynamics in a scenario and, if `whole`, their derivatives and the time step."""
    eq = _InterpretedEquations(model, scenario)
    machine, x = cast(_InterpretedMachine, eq._machine), eq._x
    names, memory = machine.mechanism.coordinates, machine.memory()
    listings = {
        "coordinates": Listing("The entries of q.", [*names.q_units.items()]),
        "speeds": Listing("The entries of u, udot and tau.", [*names.u_units.items()]),
        "states": Listing("The entries of x.", [(name, names.state_units.get(name, "")) for name in eq.states]),
        "points": Listing("The named points.", [(name, "") for name in machine.points]),
    }
    fields = machine.module.PARAMETERS + machine.module.STATES
    dynamics = d.Description(
        origin={"Model": model.name, "Scenario": eq.scenario},
        conventions=_CONVENTIONS,
        listings=listings,
        lanes=machine.lanes.counts,
        modules={"dynamics": machine.laid_out.module},
        start={name: memory[machine.layout.slots(name)].tolist() for name in fields},
        state=x,
        workspaces={
            "plain": Workspace("dynamics", (_STEP,)),
            "weightless": Workspace("dynamics", (_STEP, *(f"world_gravity_{axis}" for axis in AXES))),
        },
        functions=_dynamics(machine, x, timed=not whole),
    )
    return _with_simulation(_with_derivatives(dynamics, machine), machine) if whole else dynamics


def _vectors(places: Iterable[Place], quantity: str) -> list[Place]:
    return [(f"{stem}_{quantity}_{axis}", lane) for stem, lane in places for axis in AXES]


def _dynamics(machine: Machine, x: Sequence[Place], timed: bool) -> list[Function]:
    """`timed` gives `accelerations` the last argument that it has in `Equations`."""
    speeds, points, vector = machine.speeds, machine.points.values(), ("speeds",)
    rates, efforts = suffixed(speeds, "rate"), suffixed(speeds, "effort")
    q, u = Argument("q", ("coordinates",), machine.coordinates), Argument("u", vector, speeds)
    driven = [q, u, Argument("tau", vector, efforts, "optional"), *[Argument("t", (), TIME, "optional")] * timed]
    added = Argument("tau", vector, suffixed(speeds, "constant"), "added")
    inverse = partial(Function, workspace="plain", programs=("inverse_dynamics",), shape=vector, results=efforts)
    of_point = partial(Function, workspace="plain", inputs=[q], choice=("point", "points"))
    return [
        Function(
            "accelerations",
            "udot, with M udot = f + tau.",
            "plain",
            driven,
            ("accelerations",),
            ("udot",),
            vector,
            rates,
        ),
        inverse(
            "inverse_dynamics", "tau = M udot - f.", inputs=[q, u, Argument("udot", vector, rates)], outputs=("tau",)
        ),
        inverse(
            "forcing",
            "f: gravity and the velocity products.",
            inputs=[q, u],
            outputs=("f",),
            zeroed=rates,
            finish="negate",
        ),
        Function(
            "mass_matrix",
            "The whole symmetric M.",
            "weightless",
            [q],
            (),
            ("M",),
            vector * 2,
            efforts,
            speeds,
            rates,
            "inverse_dynamics",
            finish="symmetrize",
        ),
        of_point(
            "position",
            "A point's position [m] in the world.",
            programs=("observe",),
            outputs=("p",),
            shape=(3,),
            results=_vectors(points, "at"),
            zeroed=speeds,
        ),
        of_point(
            "point_jacobian",
            "J, with J u a point's velocity [m/s] in the world.",
            programs=(),
            outputs=("J",),
            shape=(3, *vector),
            results=_vectors(points, "velocity"),
            varied=speeds,
            along="observe",
        ),
        Function(
            "rhs",
            "The rate of x at the time t [s] under every law, with the efforts tau added.",
            "plain",
            [Argument("t", (), TIME), Argument("x", ("states",), x), added],
            ("rhs",),
            ("xdot",),
            ("states",),
            suffixed(x, "rate"),
        ),
    ]


def _in_role(places: Iterable[Place], role: str) -> list[Place]:
    return [(in_role(name, role), lane) for name, lane in places]


def _with_derivatives(dynamics: d.Description, machine: Machine) -> d.Description:
    functions, structure = {each.name: each for each in dynamics.functions}, machine.lanes.structure
    rhs, accelerations = functions["rhs"], functions["accelerations"]
    x, added = (each.places for each in rhs.inputs[1:])
    recipe = derivatives.arrow_acceleration_slopes if is_tree(structure) else derivatives.plain_acceleration_slopes
    modules = {
        "rhs": derivatives.rhs_slopes(structure, fields_of([*x, *added]), fields_of(rhs.results)),
        "rates": recipe(structure),
    }
    of_rhs = partial(
        replace, rhs, workspace="rhs", programs=("point",), along="along", results=_in_role(rhs.results, SLOPE)
    )
    jacobians = [
        of_rhs(
            name="rhs_jacobian",
            about="The derivative of rhs by x.",
            outputs=("A",),
            shape=("states", "states"),
            varied=_in_role(x, SEED),
        ),
        of_rhs(
            name="input_jacobian",
            about="The derivative of rhs by tau.",
            outputs=("B",),
            shape=("states", "speeds"),
            varied=_in_role(added, SEED),
        ),
        replace(
            accelerations,
            name="acceleration_jacobians",
            about="The derivatives of udot. A quaternion's three columns are turns [rad] about its body's own axes.",
            workspace="rates",
            programs=("point",),
            outputs=("by_q", "by_u", "by_tau"),
            shape=("speeds", "speeds"),
            results=(),
            directions=_directions(modules["rates"], machine.lanes.counts, accelerations, is_tree(structure)),
        ),
    ]
    return replace(
        dynamics,
        modules={**dynamics.modules, **modules},
        workspaces={**dynamics.workspaces, **{name: Workspace(name, (_STEP,)) for name in modules}},
        functions=[*dynamics.functions, *jacobians],
    )


class _NamedSlopes(Slopes):
    """Plans directions for a module that is not built, so each has its program's name."""

    def __init__(self, memory: Memory, results: Sequence[Place]) -> None:
        self.fields, self.layout, self.results = memory.fields, memory.layout, results
        self.programs = {name: cast(Any, name) for name in memory.module.programs}


def _directions(module: Module, lanes: Mapping[str, int], accelerations: Function, arrow: bool) -> list[d.Direction]:
    memory, varied = Memory("", module, lanes, blocked=True), {x.name: x.places for x in accelerations.inputs}
    varied["q"] = [each for each in varied["q"] if not each[0].endswith(f"_{QUATERNION[0]}")]
    slopes, places = _NamedSlopes(memory, accelerations.results), memory.every_lane(chain(*memory.fields.values()))
    at = dict(zip(memory.slots(places), places, strict=True))
    plain = singly(place for each in varied.values() for place in each)
    return [
        d.Direction(
            str(program),
            [at[slot] for slot in seeds],
            [
                d.Column(
                    number, [*map(int, rows)], [at[n] for n in slots], [*map(int, earlier)], [at[n] for n in weights]
                )
                for number, rows, slots, earlier, weights in columns
            ],
        )
        for program, seeds, _, columns in (arrow_directions(slopes, varied) if arrow else slopes.along(plain))
    ]


def _with_simulation(dynamics: d.Description, machine: Machine) -> d.Description:
    settings, mechanism, x = machine.settings, machine.mechanism, dynamics.state
    units, efforts = mechanism.coordinates.q_units, suffixed(machine.speeds, "constant")
    rests = dict(zip(units, suffixed(machine.coordinates, "rest"), strict=True))
    rests = {name: place for name, place in rests.items() if place[0] in dynamics.start}
    # A gait that is not in use would only creep after the pose.
    held = [place if settings.drive == "gait" else machine.targets.get(name, place) for name, place in rests.items()]
    parameters = machine.every_lane(name for name in machine.module.PARAMETERS if name != _STEP)
    labels = [(field.split("_", 1), lane) for field, lane in parameters]
    listings = {
        "contacts": Listing("The points that can touch the ground.", [(name, "") for name in machine.contacts]),
        "targets": Listing("The coordinates that servos can hold.", [(name, units[name]) for name in rests]),
        "parameters": Listing(
            "The numbers in the equations, as <owner>/<quantity>. Vectors are along the axes that the kernels use.",
            [(f"{machine.lanes.owners.get(label, [label])[lane]}/{rest}", "") for (label, rest), lane in labels],
        ),
    }
    poses = [*rests.values()]
    ports = [
        Port("state", "The state x.", ("states",), x, [x]),
        Port(
            "efforts",
            "What the actuators add to their servos [N or N m], until it is set again.",
            ("speeds",),
            efforts,
            [efforts],
        ),
        Port(
            "targets",
            "The pose that the servos hold, and that a gait steps about. A sequence overrides it.",
            ("targets",),
            poses,
            [poses] if held == poses else [poses, held],
        ),
        Port(
            "parameters",
            "Setting them computes again all that the equations derive from them.",
            ("parameters",),
            parameters,
            [parameters],
        ),
        Port(
            "torques",
            "Each actuator's whole effort [N or N m] in the last step.",
            ("speeds",),
            suffixed(machine.speeds, "torque"),
        ),
        Port(
            "contact_forces",
            "The ground's force [N] on each contact in the last step, in the world.",
            ("contacts", 3),
            _vectors(machine.contacts.values(), "force"),
        ),
        Port(
            "positions",
            "Each point's position [m] in the world.",
            ("points", 3),
            _vectors(machine.points.values(), "at"),
            programs=("observe",),
        ),
    ]
    sequence = mechanism.document.sequence if settings.drive == "sequence" else None
    longest = sequence.period if sequence else math.inf
    simulation = d.Simulation(
        _method(machine), min(settings.step, longest), longest, TIME[0], machine.speeds, SPEED_BOUND, ports
    )
    return replace(dynamics, listings={**dynamics.listings, **listings}, simulation=simulation)


def _method(machine: Machine) -> d.OwnStep | d.RungeKutta:
    settings = machine.settings
    if settings.method not in ("implicit", "rk4"):  # SciPy's solvers give way to the one that the scenario would get
        settings = machine.mechanism.resolve(settings.model_copy(update={"method": None}), ())
    if settings.method == "implicit":
        return d.OwnStep("step", (_STEP, 0))
    states = machine.every_lane(
        x for each in machine.module.FIELDS.values() for x in each if f"{x}_rate" in machine.layout
    )
    return d.RungeKutta("rhs", ("tidy",), states, suffixed(states, "rate"))
