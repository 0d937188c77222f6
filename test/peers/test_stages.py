"""The staged form against the reference library's tables and TFLite Micro's tensors."""

import json
import re
import subprocess

import numpy as np
import pytest
from tflite_micro import runtime

REFERENCE_FORM = ("--stages", "--abi", "2", "--name", "person_detect_linked_llvm")


@pytest.fixture(scope="module")
def reference(models):
    folder = models.parent / "reference-library"
    if not folder.is_dir():
        pytest.skip("there is no reference-library folder beside QPLUG_MODELS")
    return folder


def test_header_and_exports(qplug, packed, models, reference):
    plugin = packed(models / "person_detect.tflite", *REFERENCE_FORM)
    described = json.loads(qplug("inspect", plugin, "--json").stdout)
    assert (described["name"], described["version"]) == ("person_detect_linked_llvm", 2)
    assert described["exports"] == (reference / "exports.txt").read_text().split()
    assert len(described["stages"]) == 75


def test_each_operator_reads_the_reference_tables(qplug, models, reference, tmp_path):
    plugin = tmp_path / "plugin.so"
    model = models / "person_detect.tflite"
    qplug("pack", model, "-o", plugin, "--emit-c", tmp_path, *REFERENCE_FORM)
    stages = json.loads(qplug("inspect", plugin, "--json").stdout)["stages"]
    text = "".join(path.read_text() for path in tmp_path.glob("stages_*.c"))
    bodies = dict(re.findall(r"/\* (main_dispatch_\d+) \*/(.*?)\n}\n", text, re.DOTALL))
    # In the segment that holds the constants, addresses equal file offsets.
    symbols = subprocess.check_output(["nm", plugin], text=True)
    constants = plugin.read_bytes()[int(re.search(r"(\w+) r qp_constants", symbols)[1], 16) :]

    tables = [json.loads(line) for line in (reference / "constants.jsonl").read_text().splitlines()]
    assert len(tables) == 57
    for table in tables:
        own = [stage for stage in stages if stage["operator"] == table["operator"]]
        if table["role"] == "weights":
            summing = next(s for s in own if s["role"] in ("accumulate", "column_sums"))
            offset = summing["constants"][-2]
        else:
            field = rf"\.{table['role']}s? = .*?qp_constants \+ (\d+)"
            offset = int(re.search(field, bodies[own[-1]["export"]])[1])
        dtype = np.int8 if table["role"] in ("weights", "shift") else np.int32
        ours = np.frombuffer(constants, dtype, len(table["values"]), offset)
        assert ours.tolist() == table["values"], table["symbol"]


def compare_dump(qplug, plugin, model, sample, folder):
    """Returns how many of the model's tensors were compared."""
    interpreter = runtime.Interpreter.from_bytes(
        model.read_bytes(),
        arena_size=32 << 20,
        intrepreter_config=runtime.InterpreterConfig.kPreserveAllTensors,
    )
    details = interpreter.get_input_details(0)
    values = np.frombuffer(sample, details["dtype"], np.prod(details["shape"]))
    interpreter.set_input(values.reshape(details["shape"]).copy(), 0)
    interpreter.invoke()
    qplug("run", plugin, "-", "--dump", folder, stdin=values.tobytes())

    dumped = list(folder.glob("*_tensor*.npy"))
    for path in dumped:
        theirs = interpreter.GetTensor(int(path.stem.rpartition("tensor")[2]), 0)["tensor_data"]
        ours = np.load(path)
        assert ours.dtype == theirs.dtype, path.name
        assert ours.shape[-theirs.ndim :] == theirs.shape, path.name
        assert ours.tobytes() == theirs.tobytes(), path.name
    return len(dumped)


@pytest.mark.parametrize(
    ("name", "least"), [("person_detect", 30), ("resnet8", 15), ("ssd_face", 30), ("ecg", 10)]
)
def test_dumped_tensors_of_published_models(qplug, packed, models, tmp_path, name, least):
    model = models / f"{name}.tflite"
    sample = (models / "expected" / f"{name}.in.bin").read_bytes()
    assert compare_dump(qplug, packed(model, "--stages"), model, sample, tmp_path) >= least


def test_dumped_tensors_of_the_built_in_model(qplug, packed, source, tmp_path):
    model = source / "plugin/models/fashion.tflite"
    sample = np.random.default_rng(3).bytes(96 * 96)
    assert compare_dump(qplug, packed(model, "--stages"), model, sample, tmp_path) == 30
