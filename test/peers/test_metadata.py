"""Labels, mean and standard deviation that a model carries."""

import json
import zipfile

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from tflite_model import Operator, Tensor, encode, serialize


def table(builder, offsets, type_slot=None, type_value=0):
    builder.StartObject(7)
    for slot, offset in offsets.items():
        builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
    if type_slot is not None:
        builder.PrependInt8Slot(type_slot, type_value, 0)
    return builder.EndObject()


def one(builder, offset):
    builder.StartVector(4, 1, 4)
    builder.PrependUOffsetTRelative(offset)
    return builder.EndVector()


def metadata(mean, std):
    b = flatbuffers.Builder()
    values = [b.CreateNumpyVector(np.array(v, np.float32)) for v in (mean, std)]
    unit = table(b, {1: table(b, dict(enumerate(values)))}, 0, 1)
    file = table(b, {0: b.CreateString("classes.txt")}, 2, 2)
    tensors = {2: one(b, table(b, {4: one(b, unit)})), 3: one(b, table(b, {6: one(b, file)}))}
    b.Finish(table(b, {3: one(b, table(b, tensors))}), b"M001")
    return bytes(b.Output())


def write_model(path, data, files, classes=3, subgraph=0):
    """A 4x4 RGB picture in, with a range that says nothing, and `classes` scores out."""
    picture = Tensor((1, 4, 4, 3), scales=[0.02])
    weights = Tensor((classes, 48), scales=[0.01], data=np.ones((classes, 48), np.int8))
    scores = Tensor((1, classes), scales=[0.1])
    layer = Operator("FULLY_CONNECTED", [picture, weights, None], [scores], "FullyConnected")
    model = schema.ModelT.InitFromPackedBuf(serialize([picture], [layer], [scores]))
    if subgraph:
        model.subgraphs *= subgraph + 1
        model.signatureDefs = [
            schema.SignatureDefT(signatureKey="serving_default", subgraphIndex=subgraph)
        ]
    if data:
        model.metadata = [schema.MetadataT(name="TFLITE_METADATA", buffer=len(model.buffers))]
        model.buffers.append(schema.BufferT(data=np.frombuffer(data, np.uint8)))
    path.write_bytes(encode(model))
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)


@pytest.fixture
def pack(qplug, tmp_path):
    """Gives the manifest, with what `pack` said under "notes"."""

    def run(data, files, *options, **shape):
        model, plugin = tmp_path / "model.tflite", tmp_path / "plugin.so"
        write_model(model, data, files, **shape)
        notes = qplug("pack", model, "-o", plugin, "--stages", *options).stderr.decode()
        return json.loads(qplug("inspect", plugin, "--json").stdout) | {"notes": notes}

    return run


LABELS = {"other_labels.txt": "x\ny\nz\n", "classes.txt": "cat\r\ndog\r\n鳥\r\n"}


def test_used_without_being_asked_for(pack):
    manifest = pack(metadata([124, 116, 104], [58]), LABELS)
    assert manifest["labels"] == ["cat", "dog", "鳥"]
    assert manifest["picture"]["mean"] == [124, 116, 104]
    assert manifest["picture"]["std"] == [58, 58, 58]


def test_those_of_another_subgraph_are_not_used(pack):
    manifest = pack(metadata([124], [58]), LABELS, subgraph=1)
    assert "labels" not in manifest
    assert "picture" not in manifest


def test_options_replace_them(pack, tmp_path):
    (tmp_path / "mine.txt").write_text("a\nb\nc\n")
    options = ("--labels", tmp_path / "mine.txt", "--mean", "128", "--std", "50")
    manifest = pack(metadata([124], [58]), {"classes.txt": "too few"}, *options)
    assert manifest["labels"] == ["a", "b", "c"]
    assert manifest["picture"]["std"] == [50, 50, 50]


def test_labels_zipped_on_without_metadata(pack):
    assert pack(None, {"labels.txt": "a\nb\nc", "LICENSE": ""})["labels"] == ["a", "b", "c"]


def test_other_zipped_files_are_not_labels(pack):
    files = dict.fromkeys(["label_colors.txt", "vocab", "__MACOSX/._labels.txt"], "a\nb\nc")
    assert "labels" not in pack(None, files)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (LABELS, "has 3 labels, but the model has 5 classes"),
        ({}, "is missing, damaged or too large"),
        ({"classes.txt": b"\0\1\2"}, "is not text"),
    ],
    ids=["count", "missing", "binary"],
)
def test_labels_that_do_not_fit_are_left_out_with_a_note(pack, files, reason):
    manifest = pack(metadata([124], [58]), files, classes=5)
    assert "labels" not in manifest
    assert f"own classes.txt: {reason}" in manifest["notes"]
    assert "left out" in manifest["notes"]


@pytest.mark.parametrize(
    "data",
    [
        metadata([1, 2], [58]),
        metadata([124], [0]),
        metadata([np.nan], [1]),
        metadata([1], [1])[:40],
    ],
    ids=["two means", "zero", "nan", "cut"],
)
def test_unusable_values_are_not_guessed_at(pack, data):
    manifest = pack(data, LABELS)
    assert "picture" not in manifest
    assert "metadata" in manifest["no_picture"]


def test_metadata_that_tensorflow_wrote(pack, models):
    published = models / "refuse/legacy_uint8.tflite"
    model = schema.ModelT.InitFromPackedBuf(published.read_bytes())
    entry = next(entry for entry in model.metadata if entry.name == b"TFLITE_METADATA")
    with zipfile.ZipFile(published) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = pack(model.buffers[entry.buffer].data.tobytes(), files, classes=1001)
    assert manifest["labels"] == files["imagenet_labels.txt"].decode().splitlines()
    assert manifest["picture"]["mean"] == manifest["picture"]["std"] == [127.5] * 3
