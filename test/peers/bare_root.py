"""Tries a wheel in a new Debian root that has only Python and a C compiler.

usage: bare_root.py WHEEL COMMAND

It needs root and mmdebstrap. COMMAND is a qplug that was built here, and both must answer alike.
"""

import json
import os
import platform
import shutil
import stat
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image
from tflite_model import Operator, Tensor, integers, serialize

Shape = tuple[int, ...]

MODELS = Path(__file__).resolve().parents[2] / "plugin/models"
PICTURES = [f"bag.{suffix}" for suffix in ("jpg", "png", "webp", "gif", "tiff", "heic", "avif")]
COMMANDS = [
    "pack fashion_small.tflite --labels fashion.labels --isa portable -o shop.so",
    f"run shop.so {' '.join(PICTURES)} --json",
    "pack echo.tflite --sound micro-speech --isa portable -o echo.so",
    "run echo.so sound.wav --json",
    "run echo.tflite table.csv --json",
    "run corner.tflite bag.png --draw drawn --json",
    "ab shop.so shop.so bag.jpg bag.tiff --html report.html --json",
]
SCRIPT = f"""
import ctypes, os, numpy as np, qplug

plugin = qplug.open("shop.so")
interpreter = qplug.Interpreter("fashion_small.tflite")
interpreter.allocate_tensors()
slot = qplug.Slot(open("fashion_small.tflite", "rb").read(), pixels=True)
slot.swap(plugin)
for name in {PICTURES}:
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], plugin.prepare(name))
    interpreter.invoke()
    answer = slot.run_pixels(name).answer
    scores = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    assert np.array_equal(scores, answer.outputs[0]) and answer.best.label == "Bag", name
for name in "libtiff.so.6", "libheif.so.1", "libgif.so.7":
    assert not ctypes.CDLL(None).dlopen(name.encode(), os.RTLD_LAZY | os.RTLD_NOLOAD), name
assert qplug.features(qplug.open("echo.so"), "sound.wav").inputs.any()
"""


def make_root(root: Path) -> None:
    """The packages are only unpacked, which is quicker and leaves out even a shell."""
    suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
    options = ["--quiet", "--variant=extract", "--include=python3-venv,gcc,libc6-dev"]
    subprocess.run(["mmdebstrap", *options, suite, root], check=True)
    (root / "usr/bin/cc").symlink_to("gcc")
    for name in "dev", "proc", "tmp", "work":
        (root / name).mkdir(exist_ok=True)
    if not (root / "dev/null").exists():
        os.mknod(root / "dev/null", stat.S_IFCHR | 0o666, Path("/dev/null").stat().st_rdev)
        (root / "dev/stdout").symlink_to("/proc/self/fd/1")


def inside(root: Path, *command: str) -> bytes:
    enter = [shutil.which("unshare"), "--fork", "--pid", "--mount-proc", f"--root={root}"]
    environment = {"PATH": "/venv/bin:/usr/bin", "HOME": "/tmp"}
    return subprocess.check_output([*enter, "--wd=/work", *command], env=environment)


def install(root: Path, wheel: Path) -> None:
    """pip runs from its own wheel, since installing it takes longer than all else."""
    download = [sys.executable, "-m", "pip", "download", "-q", f"numpy=={np.__version__}"]
    subprocess.run([*download, "--dest", root / "wheels"], check=True)
    shutil.copy(wheel, root / "wheels")
    (pip,) = (root / "usr/share/python-wheels").glob("pip-*.whl")
    inside(root, "python3", "-m", "venv", "--without-pip", "/venv")
    options = ["-q", "--no-compile", "--no-index", "--find-links=/wheels"]
    inside(root, "python", f"/{pip.relative_to(root)}/pip", "install", *options, "qplug")


def slice_model(shape: Shape, part: Shape, result: Shape, scale: float) -> bytes:
    x, cut, y = (Tensor(each, "int8", [scale], -128) for each in (shape, part, result))
    operators = [
        Operator("SLICE", [x, integers([0] * len(shape)), integers(part)], [cut]),
        Operator("RESHAPE", [cut, integers(result)], [y]),
    ]
    return serialize([x], operators, [y])


def write_inputs(folder: Path) -> None:
    for name in "fashion_small.tflite", "fashion.labels":
        shutil.copy(MODELS / name, folder)
    (folder / "echo.tflite").write_bytes(slice_model((1, 49, 40), (1, 1, 40), (1, 40), 0.1))
    # Its output has the shape of a YOLO head.
    (folder / "corner.tflite").write_bytes(
        slice_model((1, 32, 32, 1), (1, 6, 21, 1), (1, 6, 21), 1 / 256)
    )

    pillow_heif.register_heif_opener()
    picture = Image.open(MODELS / "pictures/bag.png").convert("RGB").resize((112, 112))
    for name in PICTURES:
        picture.save(folder / name)

    random = np.random.default_rng(0)
    np.savetxt(folder / "table.csv", 25 * random.random((98, 40)), "%.3f", ",")
    with wave.open(str(folder / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 44100, 0, "NONE", ""))
        sound.writeframes(random.integers(-9000, 9000, 50000, np.int16).tobytes())


def try_wheel(wheel: Path, command: Path, folder: Path) -> None:
    root, outside = folder / "root", folder / "outside"
    make_root(root)
    install(root, wheel)
    write_inputs(root / "work")
    shutil.copytree(root / "work", outside)
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    for line in COMMANDS:
        theirs = subprocess.check_output([command, *line.split()], cwd=outside, env=environment)
        ours = inside(root, "qplug", *line.split())
        if line.startswith("ab"):
            ours, theirs = (json.loads(report)["samples"] for report in (ours, theirs))
        assert ours == theirs, line
    assert "</html>" in (root / "work/report.html").read_text()
    (drawn,) = (root / "work/drawn").iterdir()
    assert Image.open(drawn).tobytes() == Image.open(outside / "drawn" / drawn.name).tobytes()
    inside(root, "python", "-c", SCRIPT)

    (licences,) = root.glob("venv/lib/*/site-packages/qplug-*.dist-info/licenses/bundled")
    for package in "libelf", "liblzma", "libsndfile", "libtiff", "fonts-dejavu":
        assert any(licences.glob(f"{package}*.copyright")), package


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        try_wheel(Path(sys.argv[1]), Path(sys.argv[2]).resolve(), Path(name))
    print("The wheel works in a bare root.")
