"""Models straight from Keras's converter (convert_keras.py) pack unchanged, and are exact."""

import pytest
from samples import seeded_samples


@pytest.mark.parametrize("form", [(), ("--stages",)], ids=["fused", "staged"])
@pytest.mark.parametrize("name", ["unet", "squeeze_excite", "conv1d", "two_inputs"])
def test_matches_tflite_micro(qplug, packed, source, name, form):
    model = source / f"test/peers/keras_models/{name}.tflite"
    samples = seeded_samples(model, 64)
    assert len(set(samples.outputs)) > 16, "the model's outputs hardly depend on its inputs"
    plugin = packed(model, *form)
    for isa in qplug.isas(plugin):
        assert qplug.run(plugin, samples.inputs, "--isa", isa) == samples.outputs, isa
