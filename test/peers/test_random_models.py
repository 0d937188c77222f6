"""A quick share of what compare_random.py can run."""

import json
import os
import subprocess
import sys

import pytest
from compare_random import differences
from random_detector import detector
from random_graph import Graph
from random_models import KINDS, generate
from tflite_model import Operator, Tensor, integers, serialize

# The first wheel with the arithmetic tflm-2026-10.
NEWER_WHEEL = "tflite-micro==0.dev20261013214400"


@pytest.mark.parametrize("first_seed", range(0, 300, 100))
def test_plain_kernels(build, tmp_path, first_seed):
    for seed in range(first_seed, first_seed + 100):
        assert not differences(build, generate(seed), tmp_path, ["evaluator"]), f"seed {seed}"


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_plugins(build, tmp_path, seed):
    assert not differences(build, generate(seed), tmp_path, ["fused", "staged"])


def test_float_detectors_give_boxes(qplug, packed, tmp_path):
    """A YOLO head is known by its shape and its range, and SSD by its last operator."""
    picture = Tensor((1, 96, 96, 3), "float32")

    def part(shape, start=0):
        flat, run, result = (Tensor(s, "float32") for s in ((picture.size,), (0,), shape))
        run.shape = (result.size,)
        return [
            Operator("RESHAPE", [picture, integers(flat.shape)], [flat]),
            Operator("SLICE", [flat, integers([start]), integers(run.shape)], [run]),
            Operator("RESHAPE", [run, integers(shape)], [result]),
        ]

    def first_kind(operators):
        model = tmp_path / "model.tflite"
        model.write_bytes(serialize([picture], operators, operators[-1].outputs))
        plugin = packed(model, "--isa", "portable")
        return json.loads(qplug("inspect", plugin, "--json").stdout)["outputs"][0]["kind"]

    for shape in (1, 7, 189), (1, 567, 8):
        head = part(shape)
        sigmoid = Operator("LOGISTIC", head[-1].outputs[:], [Tensor(shape, "float32")])
        assert first_kind(head) == "values"
        assert first_kind([*head, sigmoid]) == "boxes"

    detector(g := Graph(next(s for s in range(99) if is_float_detector(s))))
    parts = [part(tensor.shape) for tensor in g.inputs]
    g.operators[0].inputs[:2] = [operators[-1].outputs[0] for operators in parts]
    assert first_kind([*parts[0], *parts[1], *g.operators]) == "boxes"


def is_float_detector(seed):
    detector(g := Graph(seed))
    return g.inputs[0].dtype == "float32"


def test_the_newer_arithmetic_against_its_own_wheel(source, build, tmp_path):
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path]
    if subprocess.run([*install, NEWER_WHEEL], check=False).returncode:
        pytest.skip(f"cannot install {NEWER_WHEEL}")
    script = [sys.executable, source / "test/peers/compare_random.py", "--build", build]
    report = subprocess.check_output(
        [*script, "--count", "200", "--forms", "evaluator"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        text=True,
    )
    assert report.endswith(" 0 differ in tflm-2026-10\n")
