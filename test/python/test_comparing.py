import json
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster
from PIL import Image

import qplug


def tally_of(a, b, pixels, labels):
    tally = qplug.Tally(a, b)
    tally.add(a.run_pixels(pixels), b.run_pixels(pixels), labels)
    return tally


def test_a_slot_through_its_roles(small, large, labelled, plugins):
    picture = labelled[0][0]
    slot = qplug.Slot(plugins / "fashion_small.so", pixels=True)
    with pytest.raises(qplug.Error, match="candidate"):
        slot.promote()
    with pytest.raises(qplug.Error, match="<bytes>"):
        slot.swap((plugins / "fashion.so").read_bytes()[:9000])

    slot.stage(large)
    reply = slot.run_pixels(picture)
    np.testing.assert_array_equal(reply.answer.outputs, small.run_pixels(picture), strict=True)
    np.testing.assert_array_equal(reply.shadow.outputs, large.run_pixels(picture), strict=True)
    assert (reply.answer.best.label, reply.agreed) == ("Ankle boot", True)
    assert slot.stats()["candidate"].agreements == 1

    slot.share(50)
    sides = [slot.run_pixels(picture, key=str(key)).from_candidate for key in range(64)]
    assert sides == [slot.run_pixels(picture, key=b"%d" % key).from_candidate for key in range(64)]
    assert 16 < sum(sides) < 48
    slot.promote()
    assert slot.run_pixels(picture).answer.sha256 == large.sha256
    slot.rollback()
    slot.stage(large, 100)
    slot.withdraw()
    assert slot.run_pixels(picture).answer.sha256 == small.sha256


def test_a_slot_of_tensors(small, large, labelled):
    slot = qplug.Slot(small)
    tensor = small.prepare(labelled[0][0])
    np.testing.assert_array_equal(slot.run(tensor).answer.outputs, small.run(tensor))
    with pytest.raises(qplug.Error, match="uint8, expected int8"):
        slot.run(tensor.view(np.uint8))
    with pytest.raises(qplug.Error, match="input"):
        slot.swap(large)


def test_swaps_under_calling_threads(small, large, labelled):
    picture = labelled[0][-1]
    expected = {plugin.sha256: plugin.run_pixels(picture) for plugin in (small, large)}
    slot = qplug.Slot(small, pixels=True)
    done = threading.Event()

    def call():
        while not done.is_set():
            answer = slot.run_pixels(picture).answer
            np.testing.assert_array_equal(answer.outputs, expected[answer.sha256])

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(call) for _ in range(3)]
        try:
            for plugin in [large, small] * 10:
                slot.swap(plugin)
        finally:
            done.set()
    for caller in callers:
        caller.result()
    assert slot.stats()["incumbent"].version == 21


def test_a_tally_equals_the_command(small, large, labelled, plugins, tmp_path):
    for i, (pixels, label) in enumerate(zip(*labelled, strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        Image.fromarray(pixels[..., 0]).save(tmp_path / label / f"{i}.png")
    command = ["qplug", "ab", plugins / "fashion_small.so", plugins / "fashion.so", tmp_path]
    expected = json.loads(subprocess.check_output([*command, "--json"]).splitlines()[-1])

    summary = tally_of(small, large, *labelled).summary()
    assert (summary.samples, summary.verdict) == (len(labelled[0]), expected["verdict"])
    assert summary.disagreements == expected["disagreements"] > 0
    assert summary.correct == (expected["a_correct"], expected["b_correct"])
    assert summary.only == (expected["only_a"], expected["only_b"])
    assert summary.p_value == pytest.approx(expected["p_value"])
    assert summary.accuracy[1].value == summary.correct[1] / summary.samples
    assert summary.rule == expected["rule"] == "classes"
    assert summary.outputs[0].ties == (expected["a_ties"], expected["b_ties"])
    assert summary.accuracy_difference._asdict() == pytest.approx(expected["accuracy_difference"])
    assert summary.top5_accuracy[1]._asdict() == pytest.approx(expected["b_top5_accuracy"])
    assert [row.label for row in summary.classes] == list(small.labels)


def test_slots_and_tallies_follow_the_kind(source, labelled, tmp_path):
    def packed(name, kind):
        path = tmp_path / f"{name}_{kind}.so"
        qplug.pack(source / f"plugin/models/{name}.tflite", path, kind=kind, isa="portable")
        return qplug.open(path)

    pixels = labelled[0][::8]
    for kind in "values", "tags":
        a, b = packed("fashion_small", kind), packed("fashion", kind)
        slot = qplug.Slot(a, pixels=True, threshold=0.3)
        slot.stage(b)
        tally = qplug.Tally(a, b, threshold=0.3)
        outputs = a.run_pixels(pixels), b.run_pixels(pixels)
        disagreed = [outcome.disagreed for outcome in tally.add(*outputs)]
        x, y = ((side[0].astype(float) + 128) / 256 for side in outputs)
        differs = (x > 0.3) != (y > 0.3) if kind == "tags" else x != y
        assert disagreed == list(differs.any(axis=1)) and any(disagreed)
        assert disagreed == [not slot.run_pixels(picture).agreed for picture in pixels]
        assert (a.kinds, tally.summary().rule) == ((kind,), kind)
        found = a.decode([outputs[0][0][0]], threshold=0.01)
        assert found.passed == ((x[0] > 0.01).sum() if kind == "tags" else 0)
        if kind == "values":
            rms_error = tally.summary().outputs[0].rms_error
            assert rms_error == pytest.approx(np.sqrt(np.mean((x - y) ** 2)), rel=1e-5)
    with pytest.raises(qplug.Error, match="no output 'boxes'"):
        a.decode(a.run_pixels(pixels[0]), output="boxes")


def test_tallies_merge_exactly(small, large, labelled):
    pixels, labels = labelled
    first = tally_of(small, large, pixels[:1], labels[:1])
    rest = tally_of(small, large, pixels[1:], labels[1:])
    whole = tally_of(small, large, pixels, labels)
    assert pickle.loads(pickle.dumps(rest)) + first == whole != rest
    with pytest.raises(qplug.Error):
        whole + qplug.Tally(large, small)


def test_a_refused_batch_counts_nothing(small, large, labelled):
    a, b = small.run_pixels(labelled[0][:2]), large.run_pixels(labelled[0][:2])
    tally = qplug.Tally(small, large)
    for arguments, message in [
        ((a, b, ["bag", "hat"]), "hat"),
        ((a, b, [0, 10]), "no class 10"),
        ((a, b, [0]), "number of truths is 1"),
        ((a, [b[0][:1]]), "number of B's samples is 1"),
        ((a, [b[0].view(np.uint8)]), "uint8"),
    ]:
        with pytest.raises(qplug.Error, match=message):
            tally.add(*arguments)
    assert tally == qplug.Tally(small, large)
    outcomes = tally.add(a, b, [9, None], nanoseconds=[(1000, 3000)] * 2)
    assert [outcome.classes for outcome in outcomes] == [(9, 9), (8, 8)]
    assert (tally.summary().labelled, tally.summary().timed) == (1, 2)
    assert tally.summary().latency_ratio.value == pytest.approx(3, rel=0.01)


def test_the_dask_example(small, large, labelled, source, plugins, tmp_path, monkeypatch):
    shards = [str(tmp_path / f"{i}.npz") for i in range(5)]
    for i, shard in enumerate(shards):
        np.savez(shard, pixels=labelled[0][i::5], labels=labelled[1][i::5])
    whole = tally_of(small, large, *labelled)
    monkeypatch.syspath_prepend(source / "docs/examples")
    import dask_ab

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        with Client(cluster) as client:
            assert dask_ab.compare_all(client, small, large, shards) == whole
        script = [sys.executable, dask_ab.__file__, cluster.scheduler_address]
        paths = [plugins / "fashion_small.so", plugins / "fashion.so", *shards]
        said = subprocess.check_output([*script, *paths], text=True)
    assert said.startswith(f"{len(labelled[0])} samples, correct {whole.summary().correct}")
