"""The document's fixed prose: its conventions, and what each step of the derivation computes."""

from __future__ import annotations

from collections.abc import Iterator

from symcrab.algebra.equations import KaneEquations
from symcrab.algebra.outline import Outline, body_of, root_of
from symcrab.algebra.quantities import Topic
from symcrab.latex import labels, text

_FORM = r"""These are Kane's equations, $F_r + F^*_r = 0$ for each generalized speed $u_r$, in the form
\[ \bm{M}(\bm{q})\,\dot{\bm{u}} = \bm{f}(\bm{q},\bm{u}) + \bm{\tau}, \qquad \dot{\bm{q}} = \bm{N}(\bm{q})\,\bm{u}. \]"""

_SCOPE = r"""The mass matrix $\bm{M}$ is symmetric, and $\bm{f}$ holds gravity and the products of speeds. All other
generalized forces belong to $\bm{\tau}$: those of actuators, damping, stops and contact, and those that close
any loops. Units are SI, and angles are in radians."""

_FRAMES = r"""\textbf{Frames.} Each link has a right-handed frame with its origin at its joint. This is the frame of its
body in the model file, except where a note under the table of links says that it is mirrored, or turned to put the
joint along an axis. A constant has no symbol if it is always zero, if it is a direction cosine that is always $1$ or
always $-1$, or if the equations do not depend on it."""

_VECTORS = r"""\textbf{Notation.} Link $k$ hangs from its parent $\lambda$ and carries its children $\kappa$. Its
mass is $m_k$, its mass centre is at $\bm{d}_k$, and its central inertia tensor is $\bm{I}_k$. With its joint at zero,
it is at $\bm{r}_k$ in its parent's frame and turned by $\bm{A}_k$. The joint's speeds give it the velocity $\bm{\nu}_k$
and the angular velocity $\bm{\sigma}_k$ relative to its parent. Unless stated otherwise, a vector of link $k$ is in
that link's frame: $\omega_{3x}$ is the component of $\bm{\omega}_3$ along $x$ of link $3$. A component has no line of
its own if it is zero, is not needed, equals an earlier symbol or its negative, or is written out in the one place that
uses it."""

_UNIT_QUATERNIONS = "Quaternions are taken to be of unit length."

_ARROW = r"""Limbs $\ell, \ell', \dots$ are coupled to the body $B$ but not to each other, so the equations are
\[ \begin{bmatrix}
  \bm{M}_{BB} & \bm{M}_{\ell B}^{\mathsf T} & \bm{M}_{\ell' B}^{\mathsf T} & \cdots \\[2pt]
  \bm{M}_{\ell B} & \bm{M}_{\ell\ell} & \bm{0} & \\[2pt]
  \bm{M}_{\ell' B} & \bm{0} & \bm{M}_{\ell'\ell'} & \\
  \vdots & & & \ddots
\end{bmatrix}
\begin{bmatrix} \dot{\bm{u}}_B \\[2pt] \dot{\bm{u}}_\ell \\[2pt] \dot{\bm{u}}_{\ell'} \\ \vdots \end{bmatrix} =
\begin{bmatrix} \bm{f}_B \\[2pt] \bm{f}_\ell \\[2pt] \bm{f}_{\ell'} \\ \vdots \end{bmatrix} +
\begin{bmatrix} \bm{\tau}_B \\[2pt] \bm{\tau}_\ell \\[2pt] \bm{\tau}_{\ell'} \\ \vdots \end{bmatrix}. \]
The body's links, coordinates and speeds are marked $B$. Its rows are written out last, since they need sums over
the limbs."""

_APART = "The base is fixed, so each limb's equations stand alone."

_SHARING = r"""Each limb $\ell$ numbers its links, coordinates and speeds from $1$. Limbs that share equations are given
once: each has its own copy of every symbol, with its own values."""

_WHOLE_LIMB = r"""The index $0$ marks a whole limb, in the frame and about the origin of the link that it hangs from."""

# A heading, and the vector formulas of which the lines under it are the components.
TOPICS = {
    Topic.ROTATIONS: (
        "Rotations and offsets",
        r"""The columns of $\bm{R}_k = \bm{A}_k\bm{E}_k$ are the axes of link $k$ in its parent's frame, where
$\bm{E}_k$ is the joint's turn. Its origin is at $\bm{\rho}_k$ there, which is $\bm{r}_k$ plus any travel.""",
    ),
    Topic.ANGULAR_VELOCITIES: (
        "Angular velocities",
        r"""$\bm{\omega}_k = \bm{\Omega}_k + \bm{\sigma}_k$, where
$\bm{\Omega}_k = \bm{R}_k^{\mathsf T}\bm{\omega}_\lambda$.""",
    ),
    Topic.ACCELERATIONS: (
        "Remainder accelerations",
        r"""These are the accelerations when $\dot{\bm{u}} = \bm{0}$, with gravity taken as an acceleration $-\bm{g}$ of
the world: \[ \bm{\alpha}_k = \bm{R}_k^{\mathsf T}\bm{\alpha}_\lambda + \bm{\Omega}_k\times\bm{\sigma}_k, \qquad
\bm{a}_k = \bm{R}_k^{\mathsf T}\bm{b}_k + (2\bm{\Omega}_k + \bm{\sigma}_k)\times\bm{\nu}_k, \qquad
\bm{b}_k = \bm{a}_\lambda + \bm{\alpha}_\lambda\times\bm{\rho}_k
+ \bm{\omega}_\lambda\times(\bm{\omega}_\lambda\times\bm{\rho}_k). \]""",
    ),
    Topic.INERTIAS: (
        "Inertias about the joints",
        r"""By the parallel-axis theorem,
$\bm{J}_k = \bm{I}_k + m_k(\bm{d}_k^{\mathsf T}\bm{d}_k\,\bm{1} - \bm{d}_k\bm{d}_k^{\mathsf T})$.""",
    ),
    Topic.FORCES: (
        "Inertia forces and weights",
        r"""On each link alone, with moments about its origin:
\[ \bm{F}_k = -m_k\bigl(\bm{a}_k + \bm{\alpha}_k\times\bm{d}_k
+ \bm{\omega}_k\times(\bm{\omega}_k\times\bm{d}_k)\bigr), \qquad \bm{T}_k = -\bm{J}_k\bm{\alpha}_k
- \bm{\omega}_k\times\bm{J}_k\bm{\omega}_k - m_k\bm{d}_k\times\bm{a}_k. \]""",
    ),
    Topic.RESULTANTS: (
        "Resultant forces",
        r"""From the tips inward, with $\bm{F}'_\kappa = \bm{R}_\kappa\bar{\bm{F}}_\kappa$:
\[ \bar{\bm{F}}_k = \bm{F}_k + \textstyle\sum_\kappa \bm{F}'_\kappa, \qquad
\bar{\bm{T}}_k = \bm{T}_k
+ \sum_\kappa (\bm{R}_\kappa\bar{\bm{T}}_\kappa + \bm{\rho}_\kappa\times\bm{F}'_\kappa). \]""",
    ),
    Topic.COMPOSITES: (
        "Composite inertias",
        r"""From the tips inward, with $\bm{S}'_\kappa = \bm{R}_\kappa\bar{\bm{S}}_\kappa$, and $[\bm{x}]$ for the
matrix of $\bm{x}\times{}$: \begin{gather*} \bar{m}_k = m_k + \textstyle\sum_\kappa \bar{m}_\kappa, \qquad
\bar{\bm{S}}_k = m_k\bm{d}_k + \sum_\kappa (\bm{S}'_\kappa + \bar{m}_\kappa\bm{\rho}_\kappa), \\
\bar{\bm{J}}_k = \bm{J}_k + \textstyle\sum_\kappa \bigl(\bm{R}_\kappa\bar{\bm{J}}_\kappa\bm{R}_\kappa^{\mathsf T}
- \bar{m}_\kappa[\bm{\rho}_\kappa]^2
- [\bm{\rho}_\kappa][\bm{S}'_\kappa] - [\bm{S}'_\kappa][\bm{\rho}_\kappa]\bigr).
\end{gather*}""",
    ),
    Topic.MOMENTA: (
        "Momenta per unit speed",
        r"""With $u_j = 1$ and all other speeds zero, everything beyond that joint moves as one rigid body. At the
joint's own link, $\bm{p}_{k,j} = \bar{m}_k\bm{\nu}_k + \bm{\sigma}_k\times\bar{\bm{S}}_k$ and
$\bm{H}_{k,j} = \bar{\bm{J}}_k\bm{\sigma}_k + \bar{\bm{S}}_k\times\bm{\nu}_k$. From there inward,
\[ \bm{p}_{\lambda,j} = \bm{p}'_{k,j} = \bm{R}_k\bm{p}_{k,j}, \qquad
\bm{H}_{\lambda,j} = \bm{R}_k\bm{H}_{k,j} + \bm{\rho}_k\times\bm{p}'_{k,j}. \]""",
    ),
    Topic.SHARES: (
        "Shares of the body's equations",
        r"What one limb adds to the body's own entries of $\bm{M}$ and $\bm{f}$.",
    ),
}

MASS = r"""Kane's sum, over all links, of the partial velocities for $u_i$ dotted with the momenta for $u_j$ comes down
to one component. If $u_i$ is a speed of link $k$, and $u_j$ one of the same link or beyond it, then $M_{i,j}$ is that
of $\bm{H}_{k,j}$ about which $u_i$ turns, or that of $\bm{p}_{k,j}$ along which it slides. An armature adds to the
diagonal."""

SYMMETRY = "Entries that are not listed follow from $M_{j,i} = M_{i,j}$, or else are zero."

FORCING = r"""Kane's sum, over all links, of the partial velocities for $u_i$ dotted with $\bm{F}$ and $\bm{T}$ comes
down to one component. If $u_i$ is a speed of link $k$, then $f_i$ is that of $\bar{\bm{T}}_k$ about which $u_i$ turns,
or that of $\bar{\bm{F}}_k$ along which it slides."""


def paragraphs(equations: KaneEquations) -> Iterator[str]:
    """Yield the conventions that this model's equations need."""
    outline = equations.outline
    units = outline.mechanism.coordinates
    sizes = f"There {'are' if len(units.q_units) > 1 else 'is'} {labels.count(len(units.q_units), 'coordinate')}"
    yield f"{_FORM}\n{sizes} and {labels.count(len(units.u_units), 'speed')}. {_SCOPE}"
    has_quaternions = len(units.q_units) > len(units.u_units)
    yield f"{_FRAMES} {_UNIT_QUATERNIONS}" if equations.is_closed and has_quaternions else _FRAMES
    if not equations.is_closed:
        yield _VECTORS
    if outline.limbs:
        whole = _WHOLE_LIMB if equations.totals and not equations.is_closed else ""
        yield rf"\textbf{{Assembly.}} {_ARROW if outline.body.segments else _APART} {_SHARING} {whole}"
        yield from _sets(outline)


def _sets(outline: Outline) -> Iterator[str]:
    for kind in outline.limbs:
        root, (plural, verb) = root_of(kind), ("s", "hang") if kind.names[1:] else ("", "hangs")
        sets = dict.fromkeys(str(body.path[1]) for body in map(body_of, root.nodes) if body.limb)
        members = f"the limb{plural} {text.names(kind.names)}" + (f" of {text.names(sets)}" if sets else "")
        yield f"${labels.limb_set(outline, kind)}$ stands for {members}, which {verb} from {labels.link(root.parent)}."
