"""Makes a wheel of qplug stand alone, by putting the libraries that it uses inside it.

usage: standalone.py WHEEL FOLDER

It runs on Debian or Ubuntu, and needs auditwheel, patchelf and wheel. `make wheel` calls it.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

# Where auditwheel puts libraries, and so where the programs will look for them.
LIBRARIES = "qplug.libs"
PRIVATE_PREFIX = "qp_"
FONTS = "qplug/fonts"
FONTS_CONF = """\
<fontconfig>
  <dir prefix="relative">.</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
"""
NOTICE = """\
qplug itself is under the Apache License 2.0. This wheel also holds files from the packages below.
Each package's copyright file is beside this one, and the licences that those cite are in
common-licenses. Several are under the LGPL or the GPL, so whoever passes this wheel on must keep to
those terms, and offer these sources:

"""


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def needed(program: Path) -> set[str]:
    return set(output_of("patchelf", "--print-needed", program).split())


def late_libraries(command: Path) -> dict[str, Path]:
    """Those that the command names for dlopen(), which auditwheel cannot see."""
    names = {name.decode() for name in re.findall(rb"(lib\w+\.so\.\d+)\0", command.read_bytes())}
    paths = {
        name: Path(output_of("cc", f"-print-file-name={name}").strip())
        for name in sorted(names - needed(command))
    }
    heif = paths["libheif.so.1"]
    if not any(name.startswith("libde265") for name in needed(heif)):
        print("This libheif keeps its decoders apart, so HEIC and AVIF will need the system's.")
        del paths["libheif.so.1"]
    return paths


def private_name(name: str) -> str:
    """As long as the system's name, so that it can take its place in a program."""
    return PRIVATE_PREFIX + name.removeprefix("lib")


def add_late_files(tree: Path) -> None:
    """Under the system's names, the libraries would also serve later imports in the process."""
    programs = [tree / "qplug/qplug", *tree.glob("qplug/_native*.so")]
    (tree / LIBRARIES).mkdir()
    for name, path in late_libraries(tree / "qplug/qplug").items():
        private = private_name(name)
        shutil.copy(path, tree / LIBRARIES / private)
        output_of("patchelf", "--set-soname", private, tree / LIBRARIES / private)
        for program in programs:
            code = program.read_bytes()
            program.write_bytes(code.replace(f"{name}\0".encode(), f"{private}\0".encode()))
    (tree / FONTS).mkdir()
    shutil.copy(output_of("fc-match", "--format=%{file}", "DejaVu Sans"), tree / FONTS)
    (tree / FONTS / "fonts.conf").write_text(FONTS_CONF)


def packages_in(tree: Path) -> set[str]:
    """Fails if a file belongs to none. auditwheel's own list misses those in /lib."""
    folder = sysconfig.get_config_var("MULTIARCH")
    # auditwheel puts a digest in the names of the libraries that it copies.
    names = [re.sub(r"-[0-9a-f]{8}\.", ".", path.name) for path in (tree / LIBRARIES).iterdir()]
    patterns = [f"*/lib/{folder}/{re.sub(f'^{PRIVATE_PREFIX}', 'lib', name)}" for name in names]
    patterns += [f"*/fonts/*/{path.name}" for path in (tree / FONTS).glob("*.?tf")]
    return {line.split(":")[0] for line in output_of("dpkg-query", "-S", *patterns).splitlines()}


def add_licences(tree: Path) -> None:
    (about,) = tree.glob("*.dist-info")
    folder, packages = about / "licenses/bundled", packages_in(tree)
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    for package in packages:
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / f"{package}.copyright")
    line = "${Package}: apt-get source ${source:Package}=${source:Version}\\n"
    (folder / "README").write_text(NOTICE + output_of("dpkg-query", "-W", "-f", line, *packages))


def only_entry(folder: Path) -> Path:
    (entry,) = folder.iterdir()
    return entry


def unpack(wheel: Path, folder: Path) -> Path:
    output_of("wheel", "unpack", "--dest", folder, wheel)
    return only_entry(folder)


def pack(tree: Path, folder: Path) -> str:
    folder.mkdir(exist_ok=True)
    return output_of("wheel", "pack", "--dest-dir", folder, tree)


def main(wheel: Path, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        tree = unpack(wheel, work / "plain")
        add_late_files(tree)
        pack(tree, work / "late")
        repair = ["auditwheel", "repair", "--strip", "--zip-compression-level=0"]
        output_of(*repair, "--wheel-dir", work / "repaired", only_entry(work / "late"))
        tree = unpack(only_entry(work / "repaired"), work / "whole")
        add_licences(tree)
        print(pack(tree, destination), end="")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
