"""Builds the OpenFX shim, a plain C library that links no Python, so one wheel serves every Python.

With REHUE_TARGET set to a target of the `ziglang` package, it cross-compiles: see tools/build_wheels.py.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

SHIM = Path("plugin/shim")


class BuildShim(build_ext):
    def get_ext_filename(self, fullname: str) -> str:
        return f"{Path(*fullname.split('.'))}.ofx"

    def build_extension(self, extension: Extension) -> None:
        target = os.environ.get("REHUE_TARGET")
        if target or sys.platform == "win32":
            compiler = [sys.executable, "-m", "ziglang", "cc", "-s", *(["-target", target] if target else [])]
        else:
            compiler = shlex.split(os.environ.get("CC", "cc"))
        libraries = ["-ldl", "-lpthread"] if "linux" in (target or sys.platform) else []
        output = Path(self.get_ext_fullpath(extension.name))
        output.parent.mkdir(parents=True, exist_ok=True)
        flags = ["-std=gnu11", "-O2", "-Wall", "-Wextra", "-shared", "-fPIC", "-fvisibility=hidden"]
        try:
            subprocess.run([*compiler, *flags, *extension.sources, "-o", output, *libraries], check=True)
        except FileNotFoundError:
            sys.exit(
                f"rehue needs the C compiler {compiler[0]} to build its effect; install one, or use a wheel"
            )
        for import_library in output.parent.glob("*.lib"):
            import_library.unlink()


class AnyPythonWheel(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", os.environ.get("REHUE_PLATFORM") or super().get_tag()[2]


setup(
    ext_modules=[Extension("rehue.plugin.rehue", sorted(path.as_posix() for path in SHIM.glob("*.c")))],
    cmdclass={"build_ext": BuildShim, "bdist_wheel": AnyPythonWheel},
)
