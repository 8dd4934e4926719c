"""What the tests of sweeps share: a user's oscillator, and waiting for what another process does."""

import time

import sympy as sp
from sympy.physics import mechanics as me

import symcrab

ODD_NAME = "=a/b é\n%"


def oscillator():
    """A unit mass on a spring, pushed by `blast` times its speed squared, which makes it diverge."""
    x, v = me.dynamicsymbols("x v")
    stiffness, blast, status, odd = (sp.Symbol(name) for name in ("k", "blast", "status", ODD_NAME))
    ground, origin = me.ReferenceFrame("N"), me.Point("O")
    origin.set_vel(ground, 0)
    bob = me.Particle("bob", origin.locatenew("P", x * ground.x), 1)
    kane = me.KanesMethod(ground, [x], [v], kd_eqs=[x.diff() - v])
    kane.kanes_equations([bob], [(bob.point, (blast * v**2 - stiffness * x) * ground.x)])
    values = {stiffness: 4.0, blast: 0.0, status: 0.0, odd: 0.0}
    return symcrab.generate(kane, parameters=values, initial={x: 1.0}, outputs={"shifted": x + status + odd})


def wait_until(condition, process):
    """Return the condition's first true value. Fails if the process ends first."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value
