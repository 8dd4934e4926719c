"""Exported code as a user would run it: C through a compiler, Python by import, and MATLAB in Octave."""

import ctypes
import importlib.util
import math
import re
import shutil
import subprocess

import numpy as np

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
FAST = ["-O2", "-march=native", "-ffp-contract=fast", "-fno-math-errno", "-fno-trapping-math"]
OCTAVE = shutil.which("octave-cli")


def run(*command, cwd=None):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def imported(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


class Failed(Exception):
    """A function of C returned the status in `args`."""


class InC:
    """One model of a compiled library. Each function in the header is a method, which returns its outputs."""

    def __init__(self, source, flags=("-O0",)):
        self._header, self._prefix = source.with_suffix(".h").read_text(), source.stem.replace("-", "_")
        size = source.with_name(f"size_of_{source.name}")
        size.write_text(
            f'#include "{source.stem}.h"\nint size_of_model(void) {{ return sizeof({self._prefix}_model); }}\n'
        )
        run("cc", *STRICT, *flags, "-shared", "-fPIC", source, size, "-lm", "-o", source.with_suffix(".so"))
        self.library = ctypes.CDLL(str(source.with_suffix(".so")))
        self.model = ctypes.create_string_buffer(b"\xff" * self.library.size_of_model())  # NaN until `init`
        self._sizes = {name: int(value) for name, value in re.findall(r"#define (\w+_N_\w+) (\d+)", self._header)}
        self.init()

    def names(self, listing):
        count = self._sizes[f"{self._prefix}_N_{listing}".upper()]
        return [each.decode() for each in (ctypes.c_char_p * count).in_dll(self.library, f"{self._prefix}_{listing}")]

    def __getattr__(self, name):
        declared = re.search(rf"^(\w+) {self._prefix}_{name}\(([^)]*)\);", self._header, re.M)
        if not declared:
            raise AttributeError(name)
        function = getattr(self.library, f"{self._prefix}_{name}")
        function.restype = {"void": None, "int": ctypes.c_int, "double": ctypes.c_double}[declared[1]]
        parameters = [each.strip() for each in declared[2].split(",")[1:]]

        def call(*given):
            given, arguments, outputs = list(given), [], []
            for parameter in parameters:
                if "[" not in parameter:
                    arguments.append((ctypes.c_int if parameter.startswith("int") else ctypes.c_double)(given.pop(0)))
                    continue
                shape = [int(self._sizes.get(axis, axis)) for axis in parameter.split("[")[1][:-1].split(" * ")]
                if parameter.startswith("const"):
                    value = given.pop(0) if given else None
                    array = None if value is None else np.array(value, float).reshape(math.prod(shape))
                else:
                    outputs.append(array := np.full(shape, np.nan))
                arguments.append(None if array is None else array.ctypes.data_as(ctypes.c_void_p))
            result = function(self.model, *arguments)
            if declared[1] == "int" and result:
                raise Failed(result)
            return result if not outputs else outputs[0] if len(outputs) == 1 else outputs

        return call


def in_octave(path, expressions, before="", **values):
    """Return the value of each expression, where `eq` is what the file gives. Octave's own syntax is an error."""
    code = re.sub(r"'[^'\n]*'|%.*", "", path.read_text())  # Octave warns of its operators, but not of these
    assert not re.findall(r'#|"|\bend[a-z]+\b|\bprintf\b', code)
    lines = [f"{name} = {np.asarray(value).tolist()};" for name, value in values.items()]
    lines += ["warning('error', 'Octave:language-extension');", f"handle = @{path.stem}; nargout(handle);"]
    lines += ["warning('off', 'Octave:language-extension');", "eq = handle();", before]  # its library has some
    lines += [
        f"value = double({each}); fprintf('%.17g ', size(value), value.'); fprintf('\\n');" for each in expressions
    ]
    path.with_name("script_of_test.m").write_text("\n".join(lines))
    printed = run(OCTAVE, "--norc", "--no-history", "--quiet", "script_of_test.m", cwd=path.parent)
    rows = [np.array(line.split(), float) for line in printed.splitlines()]
    return [row[2:].reshape(row[:2].astype(int)) for row in rows]
