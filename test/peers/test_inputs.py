"""What `qplug run` reads and writes, against Pillow and NumPy."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from picture_forms import FAMILIES, heic, saved, tiff, turned, write_family
from PIL import Image, ImageOps
from tflite_model import Operator, Tensor, serialize


@pytest.fixture
def grey(build):
    return build / "plugin/models/fashion.so"


@pytest.fixture
def small(build):
    return build / "plugin/models/fashion_small.so"


@pytest.fixture
def colour(packed, models):
    return packed(models / "vww.tflite", "--isa", "portable")


@pytest.fixture
def given(qplug, tmp_path):
    """The tensors that a plugin is given for some inputs."""

    def run(plugin, *inputs):
        qplug("run", plugin, *inputs, "--save-input", tmp_path / "given.npy")
        return np.load(tmp_path / "given.npy")

    return run


def prepared(picture, mode):
    fitted = ImageOps.fit(picture.convert(mode), (96, 96), Image.Resampling.BILINEAR)
    return (np.atleast_3d(fitted).astype(int) - 128).astype(np.int8)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_form_gives_pillows_bytes(given, grey, colour, tmp_path, family):
    for shape in (1, 6), (96, 96), (131, 77), (203, 318):
        picture = write_family(tmp_path / family, family, shape)
        count = len(list((tmp_path / family).iterdir()))
        for plugin, mode in (grey, "L"), (colour, "RGB"):
            expected = [prepared(picture, mode)] * count
            np.testing.assert_array_equal(given(plugin, tmp_path / family), expected)


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
def test_colour_photographs_in_each_orientation(given, colour, source, tmp_path, subsampling):
    picture = Image.open(source / "plugin/models/pictures/coffee.jpg").resize((301, 203))
    files = [tmp_path / f"{n}.jpg" for n in range(1, 9)]
    for n, file in enumerate(files, 1):
        file.write_bytes(turned(picture, n, "JPEG", subsampling=subsampling, progressive=n % 2))
    expected = [prepared(ImageOps.exif_transpose(Image.open(file)), "RGB") for file in files]
    np.testing.assert_array_equal(given(colour, *files), expected)


@pytest.mark.parametrize(
    ("size", "reduction"), [((900, 767), 1), ((900, 768), 2), ((4000, 3000), 4), ((8160, 6120), 8)]
)
def test_only_a_draft_is_reduced(given, colour, source, tmp_path, size, reduction):
    file = tmp_path / "phone.jpg"
    picture = Image.open(source / "plugin/models/pictures/cat.jpg").resize(size, Image.NEAREST)
    file.write_bytes(saved(picture, "JPEG"))
    reduced = Image.open(file)
    reduced.draft("RGB", (4 * 96, 4 * 96))
    assert reduced.width == size[0] // reduction
    np.testing.assert_array_equal(given(colour, file, "--draft")[0], prepared(reduced, "RGB"))
    np.testing.assert_array_equal(given(colour, file)[0], prepared(Image.open(file), "RGB"))


def test_a_result_does_not_depend_on_the_other_model(qplug, grey, small, source, tmp_path):
    """At this size the two models reduce a JPEG differently."""
    for photograph in (source / "plugin/models/pictures").glob("*.jpg"):
        file = tmp_path / photograph.name
        file.write_bytes(saved(Image.open(photograph).resize((900, 900), Image.NEAREST), "JPEG"))
        a, b = (
            json.loads(qplug("run", p, file, "--json", "--draft").stdout)["outputs"]
            for p in (grey, small)
        )
        for pair in (grey, small), (small, grey):
            summary = json.loads(
                qplug("ab", *pair, file, "--json", "--draft").stdout.splitlines()[-1]
            )
            [largest] = summary["largest_differences"]
            assert largest["difference"] == np.abs(np.subtract(a, b)).max() / 256


@pytest.mark.parametrize("dtype", ["u2", "i2", "u4", "i4", "f4"])
def test_a_deep_tiff_is_read_by_its_range(qplug, given, grey, tmp_path, dtype):
    levels = np.random.default_rng(1).integers(0, 256, (96, 96), np.uint8)
    low = 7000 if dtype[0] == "u" else -1000
    file = tmp_path / "scan.tiff"
    file.write_bytes(tiff((levels.astype(int) * 4 + low).astype(dtype), tile=(32, 64)))
    assert f"from {low} to {low + 1020}" in qplug("run", grey, file, status=1).stderr.decode()
    tensors = given(grey, file, f"--range={low},{low + 1020}")
    np.testing.assert_array_equal(tensors[0], prepared(Image.fromarray(levels), "L"))


def test_a_deep_heic_is_read_by_its_range(qplug, given, colour, tmp_path):
    values = np.random.default_rng(1).integers(0, 16, (96, 96, 3), np.uint8)
    file = tmp_path / "dark.heic"
    file.write_bytes(heic("RGB;16", values.astype("<u2") << 6))
    assert b"10-bit picture" in qplug("run", colour, file, status=1).stderr
    tensors = given(colour, file, "--range=0,15")
    np.testing.assert_array_equal(tensors[0], prepared(Image.fromarray(values * 17), "RGB"))


@pytest.mark.parametrize(
    ("kind", "words"), [("GIF", b"an animation"), ("WEBP", b"an animation"), ("TIFF", b"pages")]
)
def test_several_pictures_in_a_file_are_refused(qplug, grey, tmp_path, kind, words):
    first, second = (Image.new("L", (9, 9), shade) for shade in (0, 200))
    first.save(tmp_path / "two", kind, save_all=True, append_images=[second])
    assert words in qplug("run", grey, tmp_path / "two", status=1).stderr


def test_a_tiff_may_hold_jpeg_and_a_preview(given, colour, source, tmp_path):
    picture = Image.open(source / "plugin/models/pictures/coffee.jpg")
    files = tmp_path / "jpeg.tiff", tmp_path / "preview.tiff"
    picture.convert("YCbCr").save(files[0], compression="jpeg")
    tifffile.imwrite(files[1], np.asarray(picture))
    tifffile.imwrite(files[1], np.asarray(picture.reduce(4)), append=True, subfiletype=1)
    expected = [prepared(Image.open(file), "RGB") for file in files]
    np.testing.assert_array_equal(given(colour, *files), expected)


def test_frames(given, colour, tmp_path):
    frames = np.random.default_rng(1).integers(0, 256, (5, 240, 320, 3), np.uint8)
    frames.tofile(tmp_path / "video.bin")
    np.testing.assert_array_equal(
        given(colour, tmp_path / "video.bin", "--pixels", "320x240:rgb"),
        [prepared(Image.fromarray(frame), "RGB") for frame in frames],
    )


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["<f2", ">f2", "<f4", ">f4", "<f8", ">f8"])
def test_floats_are_quantized(qplug, given, small, tmp_path, dtype, version):
    tensor = json.loads(qplug("inspect", small, "--json").stdout)["inputs"][0]
    scale = np.float32(tensor["scale"])
    halves = np.random.default_rng(1).integers(-300, 300, (200, 28, 28, 1)) / 2
    values = ((halves - tensor["zero_point"]) * scale).astype(dtype)
    with (tmp_path / "real.npy").open("wb") as file:
        np.lib.format.write_array(file, values, version)
    steps = (values.astype(np.float32) / scale).astype(float)
    expected = np.trunc(steps + np.copysign(0.5, steps)) + tensor["zero_point"]
    np.testing.assert_array_equal(given(small, tmp_path / "real.npy"), expected.clip(-128, 127))


@pytest.mark.parametrize("dtype", ["i1", ">f4"])
@pytest.mark.parametrize("shape", [(28, 28), (1, 28, 28, 1), (3, 28, 28), (5000, 1, 28, 28, 1)])
def test_fortran_order_reads_as_c_order(given, small, tmp_path, shape, dtype):
    array = np.random.default_rng(1).uniform(0, 100 if dtype == "i1" else 1, shape).astype(dtype)
    np.save(tmp_path / "c.npy", array)
    np.save(tmp_path / "f.npy", np.asfortranarray(array))
    expected = given(small, tmp_path / "c.npy").copy()
    np.testing.assert_array_equal(given(small, tmp_path / "f.npy"), expected)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((28, 28), np.int64), "holds int64"),
        (np.zeros((28, 28), bool), "holds '|b1'"),
        (np.zeros((28, 28), object), "holds '|O'"),
        (np.zeros((28, 28), "i1,i1"), "holds 'records'"),
        (np.zeros((28, 28, 3), np.int8), "shape (28, 28, 3)"),
        (np.zeros((0, 28, 28), np.int8), "no samples"),
    ],
)
def test_other_arrays_are_refused(qplug, small, tmp_path, array, words):
    np.save(tmp_path / "array.npy", array)
    done = qplug("run", small, tmp_path / "array.npy", status=1)
    assert words in done.stderr.decode()
    assert not done.stdout


@pytest.mark.parametrize("name", ["rnnoise", "toycar_float_io"])
def test_all_forms_of_output_agree(qplug, packed, models, tmp_path, name):
    plugin = packed(models / f"{name}.tflite", "--isa", "portable")
    samples = models / "expected" / f"{name}.in.bin"
    expected = samples.with_name(f"{name}.out.bin").read_bytes()
    lines = qplug("run", plugin, samples, "--json", "-o", tmp_path / "out.npy").stdout.splitlines()
    arrays = np.load(tmp_path / "out.npy")
    assert arrays.tobytes() == expected
    for line, sample in zip(lines, arrays, strict=True):
        outputs = list(sample) if arrays.dtype.names else [sample]
        for values, output in zip(json.loads(line)["outputs"], outputs, strict=True):
            np.testing.assert_array_equal(np.array(values, output.dtype), output.ravel())


def test_a_model_without_pictures_says_so_once(qplug, packed, models, source):
    plugin = packed(models / "toycar_float_io.tflite", "--isa", "portable")
    done = qplug("run", plugin, source / "plugin/models/pictures", status=1)
    assert len(done.stderr.splitlines()) == 1


def peak_kib(qplug, plugin, folder, count):
    """The run waits on standard input after the folder, while its peak is read."""
    command = [qplug.path, "run", plugin, folder, "-", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        for _ in range(count):
            assert run.stdout.readline()
        status = Path(f"/proc/{run.pid}/status").read_text()
        run.terminate()
    return int(status.split("VmHWM:")[1].split()[0])


def test_ten_times_the_pictures_need_much_the_same_memory(qplug, small, source, tmp_path):
    picture = (source / "plugin/models/pictures/bag.png").read_bytes()
    folder = tmp_path / "pictures"
    folder.mkdir()
    peaks = []
    for start, end in (0, 10_000), (10_000, 100_000):
        for i in range(start, end):
            if i % 10_000 == 0:
                original = folder / f"{i}.png"
                original.write_bytes(picture)
            else:
                (folder / f"{i}.png").hardlink_to(original)
        peaks.append(peak_kib(qplug, small, folder, end))
    assert peaks[1] - peaks[0] < 4096


def test_a_picture_among_a_tensor_models_inputs_stops_nothing(qplug, packed, models, tmp_path):
    plugin = packed(models / "toycar_float_io.tflite", "--isa", "portable")
    for name in "a.bin", "z.bin":
        (tmp_path / name).write_bytes((models / "expected/toycar_float_io.in.bin").read_bytes())
    Image.new("L", (9, 9)).save(tmp_path / "plot.png")
    done = qplug("run", plugin, tmp_path, "--json", "-o", tmp_path / ".out.bin", status=1)
    assert f"plot.png: {plugin} takes no pictures" in done.stderr.decode()
    expected = (models / "expected/toycar_float_io.out.bin").read_bytes()
    assert (tmp_path / ".out.bin").read_bytes() == expected * 2


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_a_model_with_channels_first_gets_planes(qplug, packed, tmp_path, dtype):
    planes = Tensor((1, 3, 6, 8), dtype, scales=[1.0] if dtype == "int8" else [])
    result = Tensor(planes.shape, scales=[1.0])
    model = tmp_path / "planes.tflite"
    model.write_bytes(serialize([planes], [Operator("QUANTIZE", [planes], [result])], [result]))
    plugin = packed(model, "--isa", "portable", "--mean", "100,110,120", "--std", "1")
    pixels = np.random.default_rng(1).integers(0, 220, (6, 8, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    files = "-o", tmp_path / "out.npy", "--save-input", tmp_path / "seen.png"
    qplug("run", plugin, tmp_path / "in.png", *files)
    expected = (pixels - np.array([100, 110, 120])).transpose(2, 0, 1)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy")[0], expected)
    np.testing.assert_array_equal(Image.open(tmp_path / "seen.png"), pixels)
