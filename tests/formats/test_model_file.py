import copy
import re
import tomllib
from pathlib import Path

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

import symcrab
from symcrab import limits
from symcrab.model.model import lanes_of
from tests.support.models import chain, crab_with_legs, random_tree

SAMPLE = Path(__file__).parents[1] / "data" / "model-format-1.toml"
TEXT = SAMPLE.read_text()


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, name="model.toml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return symcrab.load(tmp_path / name)

    return write_and_load


def test_format_1_opens_whole():
    model = symcrab.load(SAMPLE)
    assert model.mass == pytest.approx(1.5 + 0.1 + 0.01 + 0.02 + 2 * 0.06 + 2 * 0.08 + 4 * 0.03)
    assert model.scenarios == ("amble", "stand", "drop")
    expected = {"bodies.tail.joint.stop_stiffness": 1e4, "legs.HR.thigh.mass": 0.08, "bodies.head.joint.armature": 1e-3}
    assert {name: model.parameters[name] for name in expected} == pytest.approx(expected)


def test_another_animal_walks_on_the_same_machinery():
    eq = symcrab.generate(SAMPLE)
    assert eq.speeds[6:13] == ["neck.wx", "neck.wy", "neck.wz", "tail", "FL.thigh.1", "FL.thigh.2", "FL.shank"]
    run = symcrab.simulate(eq, duration=6)
    ahead, left, _ = run["center_of_mass"].values[-1] - run["center_of_mass"].values[0]
    assert 0.15 < ahead < 0.3
    assert 0 < left < ahead / 2
    assert not run["contact_force"].sel(contact="belly").any()
    # A round foot touches at its lowest point, a radius below its centre.
    height, load = run["position"].sel(point="FL", axis="z"), run["contact_force"].sel(contact="FL", axis="z")
    assert (height + load / 20e3)[load > 1].median().item() == pytest.approx(0.005, abs=1e-5)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\n\n" + TEXT.replace("\n", "  \n").replace(" = ", "\t=\t").rstrip(),
        tomli_w.dumps(tomllib.loads(TEXT)),
    ],
    ids=["byte-order mark", "UTF-16", "CRLF", "CR", "white space", "rewritten"],
)
def test_a_file_as_people_save_it_gives_the_same_model(load, saved):
    assert load(saved).parameters == symcrab.load(SAMPLE).parameters


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\nformat = 1\n", "\n", "format: is missing; begin the file with the line `format = 1`"),
        ("\nformat = 1", "\nformat = 2", "format: is 2, but this symcrab reads format 1; upgrade symcrab"),
        ("friction = 0.8", "fricton = 0.8", "ground.fricton: unknown key; did you mean 'friction'?"),
        ("[gait]", "[gate]", "gate: unknown key; "),
        ('mass = "60 g"', 'mas = "60 g"', "limbs.legs.bodies.thigh.mas: unknown key; did you mean 'mass'?"),
        (
            'mass = "80 g"',
            'mass = "80 mm"',
            "limbs.legs.each.HL.bodies.thigh.mass: the unit 'mm' is of the wrong kind; use kg",
        ),
        (
            'kp = "500 N/m"',
            'kp = "500 N m/rad"',
            "bodies.tail.joint.kp: the unit 'N m/rad' is of the wrong kind; use N/m",
        ),
        ('mass = "100 g"', "mass = nan", "bodies.head.mass: nan is not a finite number; write a number in kg"),
        ('mass = "100 g"', "mass = -1", "bodies.head.mass: is -1, but must be zero or more"),
        (
            'mass = "100 g"',
            "mass = 100 g",
            "is not valid TOML: Expected newline or end of document after a statement (at line",
        ),
        ('mass = "100 g"', "", "bodies.head: needs 'mass'"),
        ('mass = "100 g"', "mass = 1\ndensity = 1", "bodies.head: has both 'mass' and 'density'; remove one"),
        ('radius = "3 cm"', "", "bodies.head: a sphere needs 'radius'"),
        ('radius = "3 cm"', "radius = 1\nlength = 1", "bodies.head: a sphere has no use for 'length'; remove it"),
        ("[1e-6, 2e-6, 2e-6,", "[1e-6, 2e-6, 4e-6,", "bodies.sensor.inertia: the principal moments"),
        ("[1e-6, 2e-6, 2e-6,", "[-1e-6, 2e-6, 2e-6,", "fit no real body"),
        ('"ball"', '"bal"', "bodies.head.joint.type: cannot be 'bal'; did you mean 'ball'?"),
        ("[-1, 0, 0.2]", "[0, 0, 0]", "bodies.tail.joint.axis: has no direction; "),
        ("axis = [-1, 0, 0.2], ", "", "bodies.tail.joint: a prismatic joint needs 'axis'"),
        ('second_axis = "y"', 'second_axis = "-x"', "limbs.legs.bodies.thigh.joint: the two axes are parallel"),
        ('initial = "-60 deg"', "initial = -60", "the initial value -60 is outside the limits"),
        ('[0, "5 cm"]', '["5 cm", 0]', "write the lower one first"),
        (
            'parent = "torso"\njoint',
            'parent = "toros"\njoint',
            "bodies.tail.parent: there is no body 'toros'; did you mean 'torso'?",
        ),
        (
            '[limbs.legs]\nparent = "torso"',
            '[limbs.legs]\nparent = "toros"',
            "limbs.legs.parent: there is no body 'toros'",
        ),
        ("[bodies.head]", '[bodies.head]\nparent = "sensor"', "its parents form a cycle"),
        ('name = "neck"', 'name = "base"', "another joint uses the name 'base.qw' too; rename one"),
        ("points.belly", "points.FL", "another point is called 'FL' too; rename one"),
        ('"revolute", axis = "y"', '"revolute", axis = "z"', "limbs.legs.bodies.shank.joint: moves no mass"),
        ('like = "FL"', 'like = "fl"', "limbs.legs.each.FR.like: there is no limb 'fl'; did you mean 'FL'?"),
        ("bodies.thigh.mass", "bodies.tigh.mass", "the template has no such body; did you mean 'thigh'?"),
        ("points.foot", "points.toe", "gait: has no foot to move"),
        (
            '{ tail = "2 cm"',
            '{ tale = "2 cm"',
            "scenarios.amble.initial.tale: the model has no such name; did you mean 'tail'?",
        ),
        ("legs.*.shank.mass", "legs.*.shin.mass", "scenarios.amble.parameters: there is no parameter"),
        ("\nformat = 1", '\nformat = 1\nextends = "carb"', "no such file or bundled model; did you mean 'crab'?"),
        ("\nformat = 1", '\nformat = 1\nextends = "model.toml"', "extends: the file ends up extending itself"),
    ],
)
def test_a_fault_is_named_with_its_file_its_place_and_the_remedy(load, old, new, message):
    assert old in TEXT
    with pytest.raises(symcrab.InputError, match=r"model\.toml: .*" + re.escape(message)):
        load(TEXT.replace(old, new))


def test_a_file_in_the_windows_code_page_reads_as_in_utf8_and_other_bytes_are_refused(load):
    text = TEXT.replace('"sample"', '"garra_é"').replace(' deg"', '°"')
    assert {"°", "é"} <= set(text)
    assert load(text.encode("cp1252")) == load(text.encode())
    with pytest.raises(symcrab.InputError, match="is not text in UTF-8, UTF-16 or Windows-1252"):
        load(text.encode("utf-16-le"))


def test_a_file_extends_another_and_takes_the_blame_for_its_own_faults(load, tmp_path):
    load(TEXT, "base.toml")
    child = 'format = 1\nextends = "base.toml"\nlimbs.legs.bodies.shank.length = "12 cm"\n[scenarios.rest]\n'
    model = load(child, "child.toml")
    assert (model.name, model.scenarios[:2]) == ("child", ("rest", "amble"))
    assert model.parameters["legs.HR.shank.length"] == 0.12
    (tmp_path / "base.toml").write_text(TEXT.replace("duty", "dutty"))
    with pytest.raises(symcrab.InputError, match=r"base\.toml: gait\.dutty"):
        load(child, "child.toml")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: "#" * (limits.MAX_FILE_BYTES + 1), "is over 4 MiB"),
        (lambda: "format = 1\nx = " + "[" * 100_000, "nested more than 16 deep"),
        (lambda: "format = 1\n" + "x." * 100_000 + "x = 1", "nested more than 16 deep"),
        (lambda: "format = 1\nx = " + "9" * 100_000, "not valid TOML"),
        (lambda: tomli_w.dumps(chain(limits.MAX_BODIES + 1)), "more than 5000 bodies"),
        (
            lambda: tomli_w.dumps(
                {
                    "format": 1,
                    "limbs": {"many": {"bodies": chain(2000)["bodies"], "each": {str(n): {} for n in range(50_000)}}},
                }
            ),
            "more than 5000 bodies",
        ),
    ],
    ids=["size", "lists", "keys", "digits", "bodies", "limbs"],
)
def test_limits_are_refused(load, content, message):
    with pytest.raises(symcrab.InputError, match=message):
        load(content())


def test_an_extending_file_displaces_what_it_contradicts(load):
    model = load("""
format = 1
extends = "crab"
bodies.carapace = { shape = "sphere", radius = 0.04, density = 1500, joint.name = "root" }
limbs.legs.bodies.merus = { length = "60 mm", density = 1000 }
limbs.legs.each.L2.bodies.merus.length = "70 mm"
scenarios.drop.duration = 3
""")
    lengths = {name: value for name, value in model.parameters.items() if name.endswith("merus.length")}
    assert (lengths.pop("legs.L2.merus.length"), set(lengths.values())) == (0.07, {0.06})
    assert not {"bodies.carapace.mass", "bodies.carapace.size.x", "legs.L1.merus.mass"} & model.parameters.keys()
    run = symcrab.simulate(model)
    assert (run["coordinate"][0], run["time"][-1]) == ("root.x", 3)
    assert run["position"].sel(axis="z")[0].min() == pytest.approx(0.2)


def test_a_long_line_of_files_is_refused(load, tmp_path):
    for number in range(limits.MAX_EXTENDS + 1):
        (tmp_path / f"{number}.toml").write_text(f'format = 1\nextends = "{number + 1}.toml"')
    with pytest.raises(symcrab.InputError, match="more than 16 files"):
        symcrab.load(tmp_path / "0.toml")


def test_a_model_too_large_to_derive_is_refused_before_deriving():
    with pytest.raises(symcrab.InputError, match="more than 500 distinct joints"):
        symcrab.generate(chain(limits.MAX_BODIES))


def test_work_and_memory_grow_in_proportion_to_the_legs():
    small, large = (symcrab.generate(crab_with_legs(legs))._engine for legs in (80, 800))
    assert 9.5 < large.operations("step") / small.operations("step") < 10
    assert 9.5 < large.layout.size / small.layout.size < 10


@settings(max_examples=20)
@given(st.integers(0, 2**32))
def test_any_model_is_the_same_through_a_file(tmp_path_factory, seed):
    model, path = (
        symcrab.load(random_tree(seed, limbs=2) | {"name": "tree"}),
        tmp_path_factory.mktemp("model") / "tree.toml",
    )
    path.write_text(tomli_w.dumps(model.to_dict()))
    assert lanes_of(symcrab.load(path)).values == lanes_of(model).values


def places(tables, path=()):
    for key, value in tables.items() if isinstance(tables, dict) else enumerate(tables):
        yield (*path, key)
        if isinstance(value, dict | list):
            yield from places(value, (*path, key))


TABLES = tomllib.loads(TEXT)
ODD_VALUES = [
    0,
    -1,
    1e308,
    1e30,
    1e-320,
    10**400,
    float("inf"),
    True,
    "",
    "x",
    "tip",
    "free",
    "world",
    "1 m",
    [],
    [[]],
    [0, 0, 0],
    [1e308] * 3,
    {},
    {"a": {}},
]


@settings(max_examples=600)
@given(st.sampled_from(list(places(TABLES))), st.sampled_from(["remove", *ODD_VALUES]))
@pytest.mark.filterwarnings("error")
def test_any_one_change_gives_a_model_or_a_message(place, value):
    tables = parent = copy.deepcopy(TABLES)
    for key in place[:-1]:
        parent = parent[key]
    if value == "remove":
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    try:
        assert lanes_of(symcrab.load(tables)).structure.links
    except symcrab.InputError as error:
        assert str(error).startswith("model: ")


@pytest.mark.parametrize(
    ("value", "message"), [("403.1 gr", "means grains; did you mean 'g'"), ("1 Kg", "letter case matters.*write 'kg'")]
)
def test_a_unit_that_is_probably_a_slip_is_refused(crab, value, message):
    with pytest.raises(symcrab.InputError, match=message):
        crab.with_parameters({"bodies.carapace.mass": value})


def test_limits_that_look_like_degrees_get_a_warning(crab):
    with pytest.warns(symcrab.SymcrabWarning, match=r"limits of \[-45.0, 45.0\] rad; if those are degrees"):
        symcrab.simulate(crab.with_parameters({"legs.L1.coxa.joint.limits": [-45, 45]}), duration=0.01)
