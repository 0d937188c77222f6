"""Published models give their reference's recorded bytes, or a refusal that names the cause."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(os.environ.get("QPLUG_MODELS") or "/nonexistent")
# Each model, its inputs and its outputs.
RECORDED = {
    model.stem: (
        model,
        *(model.parent / f"expected/{model.stem}.{side}.bin" for side in ("in", "out")),
    )
    for model in sorted([*FOLDER.glob("*.tflite"), *FOLDER.glob("integer/*.tflite")])
} | {
    path.parent.name: (path.parent / "model.tflite", path.parent / "in.bin", path)
    for path in sorted(FOLDER.glob("../cases/*/out.bin"))
}


@pytest.mark.parametrize("options", [(), ("--stages",)], ids=["fused", "staged"])
@pytest.mark.parametrize("name", RECORDED)
def test_every_cpu_path_gives_the_recorded_bytes(qplug, packed, name, options):
    model, *files = RECORDED[name]
    plugin = packed(model, *options)
    samples, expected = (path.read_bytes() for path in files)
    isas = qplug.isas(plugin)

    assert "portable" in isas
    assert [isa for isa in isas if qplug.run(plugin, samples, "--isa", isa) != expected] == []


@pytest.mark.parametrize("name", [path.stem for path in sorted(FOLDER.glob("float/*.tflite"))])
def test_float_models_give_the_same_bytes_everywhere(qplug, models, packed, name):
    model, expected = models / f"float/{name}.tflite", models / "float/expected"
    samples, plugin = (expected / f"{name}.in.bin").read_bytes(), packed(model)
    results = {qplug.run(plugin, samples, "--isa", isa) for isa in qplug.isas(plugin)}
    results.add(qplug.run(packed(model, "--stages"), samples))

    (result,) = results
    wanted = np.fromfile(expected / f"{name}.out.bin", np.float32)
    np.testing.assert_allclose(np.frombuffer(result, np.float32), wanted, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(
    "name", ["float", "fused_lstm", "int16", "legacy_uint8", "stateful", "weights_only"]
)
def test_other_kinds_pack_and_verify(qplug, models, packed, name):
    model = models / f"refuse/{name}.tflite"
    qplug("verify", packed(model, "--isa", "portable"), model)


def test_refusal_names_the_cause(qplug, models, tmp_path):
    model = models / "refuse/vela.tflite"
    message = qplug("pack", model, "-o", tmp_path / "no.so", status=1).stderr.decode()
    description = json.loads(qplug("inspect", model, "--json").stdout)

    assert "Vela" in message
    assert "ethos-u" in message
    assert not list(tmp_path.iterdir())
    assert description["packs"] is False
    assert [line for line in description["blockers"] if line in message]
