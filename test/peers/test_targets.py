"""Every compiler and architecture gives TFLite Micro's bytes, inside guarded bindings."""

import functools
import os
import platform
import subprocess

import numpy as np
import pytest
from guarded_host import Host, need
from random_models import KINDS, generate, network
from tflite_model import run_reference

NATIVE = platform.machine()
AARCH64_GCC = "aarch64-linux-gnu-gcc"
RISCV_CLANG = "clang-19 --target=riscv64-linux-gnu"
# The machine, the compiler, and the paths that must be among those run.
TARGETS = [
    (NATIVE, "gcc", {"portable"}),
    (NATIVE, "clang-19", {"portable"}),
    ("aarch64", AARCH64_GCC, {"portable", "neon", "neondot"}),
    ("aarch64", "clang-19 --target=aarch64-linux-gnu", {"portable", "neon", "neondot"}),
    ("riscv64", "riscv64-linux-gnu-gcc", {"portable"}),
    ("riscv64", RISCV_CLANG, {"portable", "rvv"}),
]
# The others are slow under qemu, so they run only when this names them.
FLOAT_MODELS = os.environ.get("QPLUG_FLOAT_MODELS", "wake_word_float").split()
each_target = pytest.mark.parametrize(
    ("machine", "compiler", "paths"), TARGETS, ids=[target[1] for target in TARGETS]
)


@pytest.fixture(scope="module")
def host(qplug, tmp_path_factory):
    return functools.cache(lambda machine: Host(qplug, machine, tmp_path_factory.mktemp("host")))


@pytest.fixture(scope="module")
def small(source):
    """A model, three inputs and their outputs."""
    model = source / "plugin/models/fashion_small.tflite"
    inputs = np.random.default_rng(1).integers(-128, 128, (3, 1, 28, 28, 1), np.int8)
    return model, inputs.tobytes(), run_reference(model.read_bytes(), [inputs], 1)[0].tobytes()


def recorded(models, name):
    return [(models / "expected" / f"{name}.{side}.bin").read_bytes() for side in ("in", "out")]


@pytest.mark.parametrize("form", [(), ("--stages", "--abi", "2")], ids=["fused", "staged"])
@pytest.mark.parametrize(
    ("machine", "compiler"), [("aarch64", AARCH64_GCC), ("riscv64", RISCV_CLANG)]
)
def test_person_detect_under_qemu(host, packed, models, machine, compiler, form):
    plugin = packed(models / "person_detect.tflite", "--cc", need(compiler), *form)
    host(machine).check(plugin, *recorded(models, "person_detect"))


@pytest.mark.parametrize(
    ("machine", "compiler"), [("aarch64", AARCH64_GCC), ("riscv64", RISCV_CLANG)]
)
def test_other_kinds_of_model_under_qemu(host, packed, models, machine, compiler):
    """Streaming, recurrent, 16-bit and legacy uint8."""
    for name in ("wake_word", "denoiser", "kws_16x8", "mobilenet_uint8"):
        plugin = packed(models / f"integer/{name}.tflite", "--cc", need(compiler))
        host(machine).check(plugin, *recorded(models / "integer", name))


@pytest.mark.parametrize("name", FLOAT_MODELS)
@pytest.mark.parametrize(
    ("machine", "compiler"), [("aarch64", AARCH64_GCC), ("riscv64", RISCV_CLANG)]
)
def test_float_models_under_qemu(host, build, packed, models, machine, compiler, name):
    """Their bytes are those of the plain kernels on this machine."""
    model, inputs = models / f"float/{name}.tflite", recorded(models / "float", name)[0]
    expected = subprocess.check_output([build / "test/peers/evaluate", model], input=inputs)
    host(machine).check(packed(model, "--cc", need(compiler)), inputs, expected)


@pytest.mark.parametrize(
    ("machine", "compiler"), [("aarch64", AARCH64_GCC), ("riscv64", RISCV_CLANG)]
)
def test_odd_floats_under_qemu(host, qplug, tmp_path, machine, compiler):
    """The last three samples of this model hold subnormals, infinities, NaN and -0."""
    seeds = range(KINDS.index(("float32", network)), 1000, len(KINDS))
    case = next(c for c in map(generate, seeds) if np.isnan(np.frombuffer(c.expected, "f4")).any())
    model, plugin = tmp_path / "model.tflite", tmp_path / "plugin.so"
    model.write_bytes(case.model)
    qplug("pack", model, "-o", plugin, "--cc", need(compiler))
    host(machine).check(plugin, *(data[len(data) // 2 :] for data in (case.inputs, case.expected)))


@pytest.mark.parametrize("form", [(), ("--stages",)], ids=["fused", "staged"])
def test_published_models_stay_inside_their_bindings(host, packed, models, form):
    published = sorted(models.glob("*.tflite"))
    assert published
    for model in published:
        host(NATIVE).check(packed(model, *form), *recorded(models, model.stem))


@each_target
def test_random_model(host, qplug, tmp_path, machine, compiler, paths):
    case = generate(7000 + 4 * TARGETS.index((machine, compiler, paths)))
    model, plugin = tmp_path / "model.tflite", tmp_path / "plugin.so"
    model.write_bytes(case.model)
    for form, least in ([], paths), (["--stages"], {"portable"}):
        qplug("pack", model, "-o", plugin, "--cc", need(compiler), *form)
        assert least <= set(host(machine).check(plugin, case.inputs, case.expected))

        symbols = subprocess.check_output(["readelf", "--dyn-syms", "-W", plugin], text=True)
        named = [line.split()[-1] for line in symbols.splitlines() if "GLOBAL" in line]
        assert named == ["iree_hal_executable_library_query"]
        assert "WEAK" not in symbols


@pytest.mark.parametrize(
    ("machine", "compiler", "cpu", "best"),
    [
        ("x86_64", "x86_64-linux-gnu-gcc", ("Nehalem", 0), "portable"),
        ("x86_64", "x86_64-linux-gnu-gcc", ("Nehalem", 2**64 - 1), "portable"),
        ("x86_64", "x86_64-linux-gnu-gcc", ("max,-xsave", 0), "portable"),
        ("x86_64", "x86_64-linux-gnu-gcc", ("max,-fma", 0), "portable"),
        ("x86_64", "x86_64-linux-gnu-gcc", ("Haswell,check=off", 0), "avx2"),
        ("aarch64", AARCH64_GCC, ("cortex-a72", 0), "neon"),
        ("aarch64", AARCH64_GCC, ("cortex-a76", 0), "neondot"),
        ("riscv64", RISCV_CLANG, ("rv64,v=false", 0), "portable"),
        ("riscv64", RISCV_CLANG, ("rv64,v=true,vlen=256,vext_spec=v1.0", 1), "rvv"),
    ],
)
def test_each_cpu_picks_a_path_that_it_can_run(host, packed, small, machine, compiler, cpu, best):
    model, inputs, expected = small
    plugin = packed(model, "--cc", need(compiler))
    assert host(machine).paths(plugin, cpu)[0] == best
    assert host(machine).check(plugin, inputs, expected, cpu)[-1] == best
