"""Write `aba.c` here, for the model on standard input. It runs in conda-forge's Python, which has no symcrab."""

import json
import sys

import casadi
import numpy as np
import pinocchio as pin
import pinocchio.casadi as symbolic

description, model = json.load(sys.stdin), pin.Model()
model.gravity.linear = np.array(description["gravity"])
for parent, kind, numbers in description["joints"]:
    rotation, translation, mass, center, inertia = np.split(np.array(numbers), [9, 12, 13, 16])
    placement = pin.SE3(rotation.reshape(3, 3), translation)
    added = model.addJoint(parent, getattr(pin, kind)(), placement, str(model.njoints))
    model.inertias[added] = pin.Inertia(mass.item(), center, inertia.reshape(3, 3))

model = symbolic.Model(model)
inputs = [casadi.SX.sym(name, size) for name, size in (("q", model.nq), ("u", model.nv), ("tau", model.nv))]
functions = [
    casadi.Function("aba", inputs, [symbolic.aba(model, model.createData(), *inputs, convention)], {"cse": True})
    for convention in (pin.Convention.LOCAL, pin.Convention.WORLD)
]
shortest = min(functions, key=lambda function: function.n_instructions())
shortest.generate("aba.c")
print(f"Pinocchio {pin.__version__} and CasADi {casadi.__version__}, {shortest.n_instructions():,} instructions")
