import ctypes
import json
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from PIL import Image

import qplug
from qplug._arrays import conform, refuse_nan


@pytest.fixture
def batch(small):
    shape = (6, *small.inputs[0].shape[1:])
    return np.random.default_rng(2).integers(-128, 128, shape, np.int8)


def test_runs_give_the_bytes_of_the_command(small, batch, plugins, tmp_path):
    batch.tofile(tmp_path / "in.bin")
    command = ["qplug", "run", plugins / "fashion_small.so", "in.bin", "-o", "out.bin"]
    subprocess.run(command, cwd=tmp_path, check=True)
    expected = np.fromfile(tmp_path / "out.bin", np.int8).reshape(6, 10)

    for same in batch, batch[:, np.newaxis], batch[..., 0], np.asfortranarray(batch):
        np.testing.assert_array_equal(small.run(same)[0], expected, strict=True)
    for one in batch[3], batch[3, ..., 0], batch[3:4]:
        np.testing.assert_array_equal(small.run(one)[0], expected[3:4], strict=True)
    np.testing.assert_array_equal(small.run(batch[::-2])[0], expected[::-2])
    assert small.run(batch[:0])[0].shape == (0, 10)
    threaded = qplug.open(plugins / "fashion_small.so", isa="portable", threads=2)
    assert threaded.isa == "portable"
    np.testing.assert_array_equal(threaded.run(batch)[0], expected)


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "f8", "f2", "g"])
def test_floats_are_quantized(small, batch, dtype):
    tensor = small.inputs[0]
    real = ((batch.astype(float) - tensor.zero_point) * tensor.scale).astype(dtype)
    np.testing.assert_array_equal(small.run(real)[0], small.run(batch)[0])


def test_pixels_give_the_answers_of_the_command(small, source, plugins):
    path = source / "plugin/models/pictures/sandal.png"
    command = ["qplug", "run", plugins / "fashion_small.so", path, "--json"]
    expected = json.loads(subprocess.check_output(command))
    picture = Image.open(path)
    for pixels in picture, picture.convert("RGB"), np.asarray(picture)[np.newaxis, ..., np.newaxis]:
        (scores,) = small.run_pixels(pixels)
        assert scores.tolist() == expected["outputs"]
    best = small.top(scores, 99)
    assert len(best) == 10
    assert (best[0].index, best[0].label) == (expected["top"][0]["index"], "Sandal")
    assert small.sha256.startswith(expected["plugin"])


def test_floats_that_the_input_cannot_hold_are_pointed_out(small, batch):
    with pytest.raises(qplug.Error, match="NaN"):
        small.run(np.where(batch == 5, np.nan, 0.5))
    with pytest.warns(UserWarning, match="outside 0 to 1"):
        (scores,) = small.run(np.full(batch.shape, 200.0))
    np.testing.assert_array_equal(scores, small.run(np.full_like(batch, 127))[0])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_turned_upright(small, source, plugins, tmp_path, orientation):
    path = source / f"test/media/pictures/orientation/{orientation}.jpg"
    command = ["qplug", "run", plugins / "fashion_small.so", path, "--save-input", "seen.npy"]
    subprocess.run(command, cwd=tmp_path, check=True)
    expected = np.load(tmp_path / "seen.npy")
    np.testing.assert_array_equal(small.prepare(Image.open(path)), expected)
    np.testing.assert_array_equal(small.prepare([Image.open(path)] * 2), expected.repeat(2, 0))


def test_a_file_gives_the_input_of_the_command(small, source, plugins, tmp_path):
    paths = sorted((source / "test/media/pictures").glob("*/*"))
    large = tmp_path / "large.jpg"
    Image.effect_noise((900, 700), 60).save(large)
    paths.append(large)
    command = ["qplug", "run", plugins / "fashion_small.so", *paths, "--save-input", "seen.npy"]
    subprocess.run(command, cwd=tmp_path, check=True)
    expected = np.load(tmp_path / "seen.npy")
    np.testing.assert_array_equal(small.prepare(paths), expected, strict=True)
    np.testing.assert_array_equal(small.prepare([path.read_bytes() for path in paths]), expected)
    np.testing.assert_array_equal(small.prepare(str(large)), expected[-1:], strict=True)
    reply = qplug.Slot(small, pixels=True).run_pixels(large)
    np.testing.assert_array_equal(reply.answer.outputs, small.run(expected[-1]))
    np.testing.assert_array_equal(small.prepare(Image.open(large)), expected[-1:])

    subprocess.run([*command, "--draft"], cwd=tmp_path, check=True)
    draft = np.load(tmp_path / "seen.npy")
    assert not np.array_equal(draft[-1], expected[-1])
    np.testing.assert_array_equal(small.prepare(paths, draft=True), draft)


def test_a_pillow_image_gives_the_input_of_its_file(small, source):
    # Pillow has no reader for the first, and misreads the others.
    unlike = ("*.heic", "unused_alpha.bmp")
    unlike_once_loaded = ("colour_key/2_bit.png", "crlf.ppm")
    for path in (source / "test/media/pictures").glob("*/*"):
        if any(map(path.match, unlike)):
            continue
        image, expected = Image.open(path), small.prepare(path)
        np.testing.assert_array_equal(small.prepare(image), expected, str(path))
        image.load()
        if not any(map(path.match, unlike_once_loaded)):
            np.testing.assert_array_equal(small.prepare(image), expected, str(path))


def test_a_deep_picture_needs_its_range(small, tmp_path):
    levels = np.random.default_rng(1).integers(0, 256, (28, 28), np.uint8)
    samples, path = levels.astype(np.uint16) * 4 + 7000, tmp_path / "thermal.png"
    Image.fromarray(samples).save(path)
    slot = qplug.Slot(small, pixels=True)
    for picture in path, path.read_bytes(), Image.open(path), Image.fromarray(samples):
        for run in small.run_pixels, slot.run_pixels:
            with pytest.raises(qplug.Error, match=r"16-bit.*flat.*range"):
                run(picture)
        reply = slot.run_pixels(picture, range=(7000, 8020))
        np.testing.assert_array_equal(reply.answer.outputs, small.run_pixels(levels))
    for picture in path, samples, samples.astype(">f4"), samples[np.newaxis, ..., np.newaxis]:
        tensor = small.prepare(picture, range=(7000, 8020))
        np.testing.assert_array_equal(tensor, small.prepare(levels))
    with pytest.raises(qplug.Error, match="lower number"):
        small.prepare(path, range=(0, 0))


def test_a_nan_is_refused_in_the_type_of_the_input():
    tensor = qplug.Tensor("x", np.dtype(np.float32), (1, 3), 0, 0)
    refuse_nan([tensor], [np.array([[0, np.inf, -np.inf]], np.float32)])
    with pytest.raises(qplug.Error, match="'x': value 1 is NaN"):
        refuse_nan([tensor], [np.array([[0, 1, 2], [-5, np.nan, 0]], np.float32)])


def test_saturated_channels_are_named():
    tensor = qplug.Tensor("imu", np.dtype(np.int8), (1, 50, 6), 0.01, 0)
    with pytest.warns(UserWarning, match="'imu'.* channels 3, 4, 5 "):
        conform([tensor], [np.tile([0, 0.5, 1, 90, -90, 90], (50, 1))])


def test_wrong_arrays_are_refused(small, batch):
    for wrong, message in [
        (batch.view(np.uint8), "uint8, expected int8.*run_pixels"),
        (batch.astype(np.int64), "int64, expected int8"),
        (batch.astype(bool), "expected integers or floats"),
        (batch.reshape(6, -1), "shape"),
        (batch.reshape(6, 14, -1), "shape"),
        (np.int8(1), "shape"),
    ]:
        with pytest.raises(qplug.Error, match=message):
            small.run(wrong)
    with pytest.raises(qplug.Error, match="2 arrays were given, expected 1"):
        small.run(batch, batch)
    with pytest.raises(qplug.Error, match="6 samples were given"):
        small.top(small.run(batch)[0])
    for wrong, message in [
        (np.zeros((9, 9), np.float32), "expected uint8"),
        (np.zeros((9, 9, 4), np.uint8), "channels"),
        (np.zeros(9, np.uint8), "height, width"),
        (np.zeros((0, 9), np.uint8), "0"),
        (Image.new("F", (9, 9)), "floats.*no fixed range"),
        ("missing.png", "missing.png: cannot read"),
        (b"GIF89a", "<bytes>"),
        (b"", "<bytes>"),
    ]:
        with pytest.raises(qplug.Error, match=message):
            small.run_pixels(wrong)


def test_errors_carry_the_message_of_the_library(plugins, tmp_path):
    cut = tmp_path / "cut.so"
    cut.write_bytes((plugins / "fashion_small.so").read_bytes()[:5000])
    said = subprocess.run(["qplug", "bench", cut], capture_output=True, text=True).stderr
    with pytest.raises(qplug.Error, match=r"cut\.so") as raised:
        qplug.open(cut)
    assert str(raised.value) in said
    assert pickle.loads(pickle.dumps(raised.value)).args == raised.value.args
    with pytest.raises(qplug.Error, match=r"cut\.so"):
        qplug.inspect(cut)
    with pytest.raises(qplug.Error, match=r"-missing\.tflite"):
        qplug.pack("-missing.tflite", tmp_path / "out.so")


def test_pack_passes_its_options(source, tmp_path):
    model = source / "plugin/models/fashion_small.tflite"
    options = {"name": "-a 'b'", "isa": ["portable"], "mean": 0, "std": [255], "resize": "pad"}
    qplug.pack(model, tmp_path / "out.so", stages=True, abi=2, **options)
    facts = qplug.inspect(tmp_path / "out.so")
    assert (facts["name"], facts["form"], facts["version"]) == ("-a 'b'", "staged", 2)
    assert (facts["isas"], facts["picture"]["resize"]) == (["portable"], "pad")


def test_a_batch_is_not_copied_and_other_threads_run(small):
    batch = np.zeros((2000, *small.inputs[0].shape[1:]), np.int8)
    tracemalloc.start()
    small.run(batch)
    assert tracemalloc.get_traced_memory()[1] < batch.nbytes / 10
    tracemalloc.stop()

    # With this interval, the other thread gets the GIL only if run() lets go of it.
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(small.run(batch) and ran for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_plugins_pickle_by_content(small, batch, plugins, tmp_path):
    path = shutil.copy(plugins / "fashion_small.so", tmp_path / "gone.so")
    plugin = qplug.open(path, isa="portable")
    path.unlink()
    copy = pickle.loads(pickle.dumps(plugin))
    assert (copy.sha256, copy.isa, copy.labels) == (small.sha256, "portable", small.labels)
    np.testing.assert_array_equal(copy.run(batch)[0], small.run(batch)[0])


def test_a_foreign_library_with_an_import(source, tmp_path):
    path = tmp_path / "library.so"
    fixture = source / "test/cli/call_library.c"
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-I{source}/include", fixture, "-o", path], check=True
    )
    with pytest.raises(qplug.Error, match="cosf"):
        qplug.Library(path, constants=[7])
    root = (ctypes.CDLL("libm.so.6").sqrtf, "f32(f32)")
    library = qplug.Library(path, constants=[7], imports={"cosf": root}, threads=2)
    assert library.exports == ("constants", "increment", "apply", "fail")

    words = qplug.binding(np.zeros(3, np.int32))
    library.call(0, words, constants=[-2, 16])
    assert words.tolist() == [-2, 16, 7]
    library.call("apply", words, constants=[6.25])
    assert words.view(np.float32)[0] == 2.5
    values = qplug.binding(np.arange(12, dtype=np.uint8))
    library.call("increment", values, values, workgroups=(2, 3, 2))
    assert values.tolist() == list(range(1, 13))

    with pytest.raises(qplug.Error, match="alignment"):
        library.call("fail", values[1:])
    with pytest.raises(qplug.Error, match="42"):
        library.call("fail", values)
    with pytest.raises(qplug.Error, match="32 bits"):
        library.call("apply", words, constants=[2**32])


def test_the_command_ends_quietly_on_a_closed_pipe(plugins):
    script = 'qplug run "$0" - --json </dev/zero | head -n1; exit ${PIPESTATUS[0]}'
    done = subprocess.run(["bash", "-c", script, plugins / "fashion_small.so"], capture_output=True)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")
