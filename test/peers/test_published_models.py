"""Published models give TFLite Micro's recorded bytes, or a refusal that names the cause."""

import json
import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("QPLUG_MODELS") or "/nonexistent")
NAMES = sorted(path.name.removesuffix(".out.bin") for path in FOLDER.glob("expected/*.out.bin"))

CAUSES = {
    "float": ["float32 model", "representative_dataset"],
    "vela": ["Vela", "ethos-u"],
    "weights_only": ["only the weights are quantized", "representative_dataset"],
}


@pytest.mark.parametrize("options", [(), ("--stages",)], ids=["fused", "staged"])
@pytest.mark.parametrize("name", NAMES)
def test_every_cpu_path_gives_the_recorded_bytes(qplug, models, packed, name, options):
    plugin = packed(models / f"{name}.tflite", *options)
    samples = (models / f"expected/{name}.in.bin").read_bytes()
    expected = (models / f"expected/{name}.out.bin").read_bytes()
    isas = qplug.isas(plugin)

    assert "portable" in isas
    assert [isa for isa in isas if qplug.run(plugin, samples, "--isa", isa) != expected] == []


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
