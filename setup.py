"""Builds the command and static libraries with autotools, and puts them in the Python package."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCES = ["configure.ac", "Makefile.am", "docs", "include", "loader", "m4", "plugin", "test"]
PRODUCTS = shutil.ignore_patterns("*.o", "*.lo", "*.la", ".libs", ".deps", ".dirstamp")
PROGRAMS = ["qplug", "qplug-trial"]
LIBRARIES = ["qplug-data", "qplug"]


def build_c(folder: Path) -> None:
    """Works on a copy, so that the checkout and any build in it stay as they are."""
    for name in SOURCES:
        if Path(name).is_dir():
            shutil.copytree(name, folder / name, ignore=PRODUCTS)
        else:
            shutil.copy(name, folder)
    for command in (
        ["autoreconf", "--install"],
        ["./configure", "--disable-shared", "--enable-static", "--with-pic"],
        ["make", f"-j{os.cpu_count() or 1}", *PROGRAMS],
    ):
        subprocess.run(command, cwd=folder, check=True)


class BuildWithAutotools(build_ext):
    def build_extension(self, ext: Extension) -> None:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            build_c(folder)
            ext.extra_objects = [str(folder / f".libs/lib{each}.a") for each in LIBRARIES]
            ext.extra_link_args = ["-Wl,--exclude-libs,ALL"]
            for library in LIBRARIES:
                private = (folder / f"{library}.pc").read_text().split("Libs.private:")[1]
                ext.extra_link_args += shlex.split(private.splitlines()[0])
            self.force = True
            super().build_extension(ext)
            for program in PROGRAMS:
                shutil.copy(folder / program, Path(self.get_ext_fullpath(ext.name)).parent)


setup(
    version=re.findall(r"AC_INIT\(\[qplug\], \[(.*?)\]", Path("configure.ac").read_text())[0],
    options={"build": {"build_base": "build-python"}},
    cmdclass={"build_ext": BuildWithAutotools},
    ext_modules=[
        Extension(
            "qplug._native",
            sorted(map(str, Path("loader/python/native").glob("*.c"))),
            include_dirs=[".", "include"],
            extra_compile_args=["-fvisibility=hidden"],
        )
    ],
)
