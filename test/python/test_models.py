"""A model wherever a plugin goes."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

import qplug


@pytest.fixture
def model(source):
    return source / "plugin/models/fashion_small.tflite"


def test_the_module_and_the_command_share_the_cache(model, small, labelled, caplog):
    labels, pictures = model.with_name("fashion.labels"), labelled[0]
    plugin = qplug.open(model, labels=labels, name="shop")
    assert len(caplog.messages) == 1 and f"{model}: packing for this CPU" in caplog.text
    assert (plugin.name, plugin.labels) == ("shop", small.labels)
    assert np.array_equal(plugin.run_pixels(pictures), small.run_pixels(pictures))

    slot = qplug.Slot(small)
    slot.stage(model, 50, labels=labels, name="shop")
    slot.swap(str(model), labels=labels, name="shop")
    assert slot.stats()["incumbent"].sha256 == plugin.sha256
    command = ["qplug", "run", model, "--labels", labels, "--name", "shop"]
    done = subprocess.run([*command, model.parent / "pictures/bag.png"], capture_output=True)
    assert (done.returncode, done.stderr, len(caplog.messages)) == (0, b"", 1)


def test_bytes_are_a_model_too(model):
    assert qplug.open(model.read_bytes(), name="fashion_small").sha256 == qplug.open(model).sha256


def test_a_c_array_is_its_model(model, tmp_path):
    array = tmp_path / "fashion_small.cc"
    values = ", ".join(map(hex, model.read_bytes()))
    array.write_text(f"const unsigned char model_data[] = {{\n{values}\n}};\n")
    assert qplug.open(array).sha256 == qplug.open(model).sha256

    interpreter = qplug.Interpreter(array)
    interpreter.allocate_tensors()
    interpreter.invoke()
    (expected,) = qplug.open(model).run(np.zeros((1, 28, 28, 1), np.int8))
    result = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    assert np.array_equal(result, expected)


def test_labels_that_are_zipped_onto_a_model_are_used(model, small, tmp_path):
    zipped = shutil.copy(model, tmp_path)
    with zipfile.ZipFile(zipped, "a") as archive:
        archive.write(model.with_name("fashion.labels"), "labels.txt")
    assert qplug.open(Path(zipped).read_bytes(), isa="portable").labels == small.labels


def test_mistakes_are_named(model, small, tmp_path):
    with pytest.raises(qplug.Error, match="already packed, and --bgr is for a model"):
        qplug.open(small, bgr=True)
    with pytest.raises(TypeError, match="'label'"):
        qplug.open(model, label="fashion.labels")
    (tmp_path / "cut.tflite").write_bytes(model.read_bytes()[:2000])
    with pytest.raises(qplug.Error, match=r"cut\.tflite: .*cut short"):
        qplug.Slot(small).swap(tmp_path / "cut.tflite")
