"""Published models give their reference's recorded bytes, or a refusal that names the cause."""

import json
import os
from pathlib import Path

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

CAUSES = {"vela": ["Vela", "ethos-u"]}


@pytest.mark.parametrize("options", [(), ("--stages",)], ids=["fused", "staged"])
@pytest.mark.parametrize("name", RECORDED)
def test_every_cpu_path_gives_the_recorded_bytes(qplug, packed, name, options):
    model, *files = RECORDED[name]
    plugin = packed(model, *options)
    samples, expected = (path.read_bytes() for path in files)
    isas = qplug.isas(plugin)

    assert "portable" in isas
    assert [isa for isa in isas if qplug.run(plugin, samples, "--isa", isa) != expected] == []


@pytest.mark.parametrize("name", ["fused_lstm", "int16", "legacy_uint8", "stateful"])
def test_other_kinds_pack_and_verify(qplug, models, packed, name):
    model = models / f"refuse/{name}.tflite"
    qplug("verify", packed(model, "--isa", "portable"), model)


@pytest.mark.parametrize("name", CAUSES)
def test_refusal_names_the_cause(qplug, models, tmp_path, name):
    model = models / f"refuse/{name}.tflite"
    message = qplug("pack", model, "-o", tmp_path / "no.so", status=1).stderr.decode()
    description = json.loads(qplug("inspect", model, "--json").stdout)

    for words in CAUSES[name]:
        assert words in message
    assert not list(tmp_path.iterdir())
    assert description["packs"] is False
    assert [line for line in description["blockers"] if line in message]
