"""The options that choose what is packed, from the command line to `qplug verify`."""

import json
import shlex

import numpy as np
import pytest
from tflite_model import Operator, Tensor, serialize


@pytest.fixture
def model(tmp_path):
    """A RELU of open length, with a tie at 19, and then an operator that qplug lacks."""
    x, y, z = (Tensor((1, 1), scales=[scale], open_axes=[1]) for scale in (0.42, 0.12, 1))
    path = tmp_path / "it's here.tflite"
    path.write_bytes(serialize([x], [Operator("RELU", [x], [y]), Operator("SIGN", [y], [z])], [z]))
    return path


@pytest.mark.parametrize(("arithmetic", "result"), [("tflm-2026-09", 67), ("tflm-2026-10", 66)])
def test_the_printed_command_packs_a_part_that_verifies(
    qplug, model, monkeypatch, arithmetic, result
):
    monkeypatch.chdir(model.parent)
    options = ["--shape", "1x3", "--arithmetic", arithmetic]
    refusal = qplug("pack", model, "-o", "whole.so", *options, status=1).stderr.decode()
    qplug(*shlex.split(refusal.split("run: qplug ")[1]), "--isa", "portable")
    plugin = model.with_name("part.so")
    manifest = json.loads(qplug("inspect", plugin, "--json").stdout)

    assert [manifest[key] for key in ("until", "shapes", "arithmetic")] == [
        "1",
        ["1x3"],
        arithmetic,
    ]
    assert list(qplug.run(plugin, np.array([19, -5, 0], np.int8).tobytes())) == [result, 0, 0]
    qplug("verify", plugin, model)


def test_an_open_axis_hides_no_other_blocker(qplug, model):
    blockers = json.loads(qplug("inspect", model, "--json").stdout)["blockers"]

    assert "--shape" in blockers[0]
    assert "SIGN" in blockers[1]


def test_signatures(qplug, models, tmp_path):
    case, plugin = models.parent / "cases/signatures", tmp_path / "model.so"
    if not case.is_dir():
        pytest.skip("there is no model with several signatures")
    model, samples = case / "model.tflite", (case / "in.bin").read_bytes()
    pack = ["pack", model, "-o", plugin, "--isa", "portable"]
    description = json.loads(qplug("inspect", model, "--json").stdout)

    assert description["signatures"] == ["features", "serving_default"]
    assert description["signature"] == "serving_default"
    assert b"serving_default is packed" in qplug(*pack).stderr
    qplug("verify", plugin, model)
    qplug(*pack, "--signature", "features")
    qplug("verify", plugin, model)
    assert qplug.run(plugin, samples) == (case / "first_subgraph.bin").read_bytes()
