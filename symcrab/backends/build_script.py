"""Compile one `.pyx` file in the current folder. Runs as a process of its own, since it changes global state.

Usage: python build_script.py NAME FLAG...
"""

import gc
import sys

NO_COMPILER = 3


def main(name: str, flags: list[str]) -> int:
    """Build the extension module `name` from `name.pyx`, and return the exit status."""
    from Cython.Compiler.Main import compile_single
    from Cython.Compiler.Options import CompilationOptions, default_options
    from setuptools import Distribution, Extension, errors

    if compile_single(f"{name}.pyx", CompilationOptions(default_options), name).num_errors:  # type: ignore[no-untyped-call]
        return 1
    extension = Extension(name, [f"{name}.c"], extra_compile_args=flags)
    command = Distribution({"ext_modules": [extension]}).get_command_obj("build_ext")
    command.build_lib = command.build_temp = "."
    try:
        command.ensure_finalized()
        command.run()
    except errors.PlatformError as error:
        print(error)
        return NO_COMPILER
    except errors.CCompilerError as error:
        print(error)
        return 1
    return 0


if __name__ == "__main__":
    gc.disable()  # Cython builds one large tree and frees little, so collecting only costs time
    status = main(sys.argv[1], sys.argv[2:])
    gc.freeze()
    sys.exit(status)
