"""Boxes against NumPy's decoding, and mAP against pycocotools."""

import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from tflite_model import Operator, Tensor, integers, serialize

SIDE = 96
CELLS = 189
PETS = ["cat", "dog", "fox"]


def window(path, shape, start=0, scale=1 / 256, zero=-128, last=None):
    """A model whose output is a run of its grey picture's pixels."""
    size = int(np.prod(shape))
    picture, flat, part, output = (
        Tensor(dimensions, "int8", [scale], zero)
        for dimensions in ((1, SIDE, SIDE, 1), (SIDE * SIDE,), (size,), shape)
    )
    operators = [
        Operator("RESHAPE", [picture, integers(flat.shape)], [flat]),
        Operator("SLICE", [flat, integers([start]), integers([size])], [part]),
        Operator("RESHAPE", [part, integers(shape)], [output]),
    ]
    if last:
        operators.append(last(output))
    path.write_bytes(serialize([picture], operators, operators[-1].outputs))
    return path


def lines(qplug, *arguments):
    return [json.loads(line) for line in qplug(*arguments, "--json").stdout.splitlines()]


def kinds(qplug, plugin):
    return [output["kind"] for output in lines(qplug, "inspect", plugin)[0]["outputs"]]


def overlap(a, b):
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return shared and shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


@pytest.mark.parametrize("family", ["v5", "v8"])
def test_yolo_heads_are_decoded_and_suppressed(qplug, packed, tmp_path, family):
    shape, most = ((1, 3 * CELLS, 8), 0.45) if family == "v5" else ((1, 7, CELLS), 0.7)
    pixels = np.random.default_rng(0).integers(1, 256, (SIDE, SIDE), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "noise.png")
    head = pixels.ravel()[: np.prod(shape)].reshape(shape[1:]) / 256
    head = head if family == "v5" else head.T
    scores = head[:, 5:] * head[:, 4:5] if family == "v5" else head[:, 4:]
    corners = np.hstack([head[:, :2] - head[:, 2:4] / 2, head[:, :2] + head[:, 2:4] / 2])
    classes, kept = scores.argmax(1), []
    for i in np.argsort(-scores.max(1), kind="stable"):
        if all(classes[k] != classes[i] or overlap(corners[k], corners[i]) <= most for k in kept):
            kept.append(i)

    plugin = packed(window(tmp_path / "head.tflite", shape), "--isa", "portable")
    (line,) = lines(qplug, "run", plugin, tmp_path / "noise.png", "--threshold", 0)
    kept = kept[:300]
    inside = SIDE * corners[kept].clip(0, 1)
    assert [box["index"] for box in line["boxes"]] == list(classes[kept])
    assert np.allclose([box["score"] for box in line["boxes"]], scores.max(1)[kept])
    expected = np.hstack([inside[:, :2], inside[:, 2:] - inside[:, :2]])
    assert np.allclose([box["box"] for box in line["boxes"]], expected, atol=0.006)


def test_lookalikes_stay_values(qplug, packed, tmp_path):
    def floats(tensor):
        return Operator("DEQUANTIZE", [tensor], [Tensor(tensor.shape, "float32")])

    def with_keypoint(tensor):
        places = np.tile(np.linspace(-128, 127, SIDE // 8), 16)[:CELLS].astype(np.int8)
        row = Tensor((1, 1, CELLS), "int8", tensor.scales, -128, data=places)
        whole = Tensor((1, 8, CELLS), "int8", tensor.scales, -128)
        return Operator("CONCATENATION", [tensor, row], [whole], "Concatenation", {"axis": 1})

    for kind, shape, options in [
        ("boxes", (1, 7, CELLS), {"last": floats}),
        ("values", (1, 7, CELLS), {"scale": 0.1, "zero": 0}),
        ("values", (1, 7, CELLS), {"scale": 0.1, "zero": 0, "last": floats}),
        ("values", (1, 7, CELLS), {"last": with_keypoint}),
        ("values", (1, CELLS, 7), {}),
        ("values", (1, 12, 12, 2), {}),
    ]:
        model = window(tmp_path / "model.tflite", shape, **options)
        assert kinds(qplug, packed(model, "--isa", "portable")) == [kind], (shape, options)


def test_fomo_joins_cells_that_touch(qplug, packed, tmp_path):
    def softmax(tensor):
        result = Tensor(tensor.shape, "int8", [1 / 256], -128)
        return Operator("SOFTMAX", [tensor], [result], "Softmax", {"beta": 20.0})

    grid = np.zeros((SIDE * SIDE // 36, 12, 3), np.uint8)
    grid[..., 0] = 128
    for row, column, channel in (1, 1, 1), (3, 3, 1), (2, 2, 1), (2, 3, 2), (11, 11, 1):
        grid[row, column, channel] = 255
    Image.fromarray(grid.reshape(SIDE, SIDE)).save(tmp_path / "grid.png")
    model = window(tmp_path / "fomo.tflite", (1, 12, 12, 3), last=softmax)
    plugin = packed(model, "--isa", "portable", "--output", "boxes")
    (line,) = lines(qplug, "run", plugin, tmp_path / "grid.png")
    found = [(box["index"], *box["box"]) for box in line["boxes"]]
    assert found == [(0, 8, 8, 24, 24), (1, 24, 16, 8, 8), (0, 88, 88, 8, 8)]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 0, 3, 1)], ids=["tf1", "tf2"])
def test_ssd_in_either_order_with_cocos_gaps(qplug, packed, tmp_path, order):
    def constant(values):
        data = np.array(values, np.float32)
        return Tensor(data.shape, "float32", data=data)

    picture, scores = Tensor((1, 2, 91, 1), "float32"), Tensor((1, 2, 91), "float32")
    anchors = constant([[0.25, 0.5, 0.5, 0.2], [0.75, 0.25, 0.1, 0.5]])
    results = [Tensor(shape, "float32") for shape in ((1, 5, 4), (1, 5), (1, 5), (1,))]
    fields = {"max_detections": 5, "max_classes_per_detection": 1, "num_classes": 90}
    fields |= {"nms_score_threshold": 0.1, "nms_iou_threshold": 0.6}
    fields |= {f"{axis}_scale": 1.0 for axis in "yxhw"}
    operands = [constant(np.zeros((1, 2, 4))), scores, anchors]
    operators = [
        Operator("RESHAPE", [picture, integers(scores.shape)], [scores]),
        Operator("TFLite_Detection_PostProcess", operands, results, fields=fields),
    ]
    model = tmp_path / "ssd.tflite"
    model.write_bytes(serialize([picture], operators, [results[i] for i in order]))
    pixels = np.zeros((2, 91), np.uint8)
    pixels[0, 13], pixels[1, 90] = 153, 204
    Image.fromarray(pixels).save(tmp_path / "scores.png")

    names = ["person", *(f"thing{i}" for i in range(1, 79)), "toothbrush"]
    ids = [i for i in range(1, 91) if i not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]
    by_id = dict(zip(ids, names, strict=True))
    files = {
        "plain.txt": "\n".join(names),
        "filled.txt": "\n".join(by_id.get(i, "???") for i in range(91)),
        "from_0.txt": "\n".join(f"{i - 1}  {name}" for i, name in by_id.items()),
        "from_1.txt": "\n".join(f"{i} {name}" for i, name in by_id.items()),
        "coco.json": json.dumps({"categories": [{"id": i, "name": n} for i, n in by_id.items()]}),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        options = "--isa", "portable", "--mean", 0, "--std", 255, "--labels", tmp_path / name
        (line,) = lines(qplug, "run", packed(model, *options), tmp_path / "scores.png")
        assert [(box["index"], box["label"], box["box"]) for box in line["boxes"]] == [
            (89, "toothbrush", [0, 1.4, 45.5, 0.2]),
            (12, "thing11", [36.4, 0, 18.2, 1]),
        ], name

    pixels[0, 13] = 102
    Image.fromarray(pixels).save(tmp_path / "scores.png")
    plugin = packed(model, *options)
    for threshold, count in ((), 1), (("--threshold", 0.25), 2):
        assert (
            len(lines(qplug, "run", plugin, tmp_path / "scores.png", *threshold)[0]["boxes"])
            == count
        )


@pytest.mark.parametrize("seed", range(4))
def test_map_equals_pycocotools(qplug, packed, tmp_path, seed):
    """Scores of 8 bits make many ties, and some classes have over 100 boxes in a picture."""
    random = np.random.default_rng(seed)
    (tmp_path / "pets.txt").write_text("\n".join(PETS))
    heads = [((1, 7, CELLS), 0), ((1, 3 * CELLS, 8), 2000)]
    options = "--isa", "portable", "--labels", tmp_path / "pets.txt"
    plugins = [packed(window(tmp_path / "m.tflite", *head), *options) for head in heads]
    folder = tmp_path / "pictures"
    folder.mkdir()
    ids = random.permutation(25) + 1
    for i in range(len(ids)):
        pixels = random.integers(0, 256, SIDE * SIDE) * (i % 8 > 0)
        if i % 3 == 0:
            pixels[2 * CELLS : 4 * CELLS] //= 4
            pixels[5 * CELLS : 7 * CELLS] //= 8
        Image.fromarray(pixels.astype(np.uint8).reshape(SIDE, SIDE)).save(folder / f"{i:02}.png")
    found = [
        [line["boxes"] for line in lines(qplug, "run", plugin, folder, "--threshold", 0.001)]
        for plugin in plugins
    ]

    annotations = []
    for i, image in enumerate(ids):
        pool = found[0][i] + found[1][i] or [{"index": 0, "box": [5, 5, 20, 20]}]
        for box in random.choice(pool, 40 * (i % 5 > 0)):
            place = np.abs(box["box"] + random.normal(0, 2, 4) * random.integers(2)).tolist()
            annotation = {"image_id": int(image), "category_id": 10 + box["index"], "bbox": place}
            annotation |= {"area": place[2] * place[3], "iscrowd": int(random.random() < 0.1)}
            for _ in range(1 + (random.random() < 0.1)):
                annotations.append(annotation | {"id": len(annotations) + 1})
    truth = {
        "images": [{"id": int(image), "file_name": f"{i:02}.png"} for i, image in enumerate(ids)],
        "categories": [{"id": 10 + i, "name": name} for i, name in enumerate(PETS)],
        "annotations": [a for a in annotations if seed % 2 or a["category_id"] != 12],
    }
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    report = lines(qplug, "ab", *plugins, folder, "--truth", tmp_path / "truth.json")[-1]

    coco = COCO(tmp_path / "truth.json")
    for side, pictures in zip("ab", found, strict=True):
        results = [
            {"image_id": int(image), "category_id": 10 + box["index"], "bbox": box["box"]} | box
            for image, boxes in zip(ids, pictures, strict=True)
            for box in boxes
        ]
        evaluation = COCOeval(coco, coco.loadRes(results), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        for key, expected in zip(("map", "ap50"), evaluation.stats, strict=False):
            estimate = report[f"{side}_{key}"]
            assert estimate["value"] == pytest.approx(expected, abs=1e-12)
            assert 0 < estimate["low"] < expected < estimate["high"]
        by_class = evaluation.eval["precision"][..., 0, -1].mean((0, 1))
        expected = [None if ap < 0 else pytest.approx(ap, abs=1e-12) for ap in by_class]
        assert [row[f"{side}_ap"] for row in report["classes"]] == expected


@pytest.mark.parametrize("name", ["yolov8n", "ssd_uint8", "fomo"])
def test_published_detectors_find_the_astronaut(qplug, packed, models, source, tmp_path, name):
    frame = Image.new("RGB", (2560, 1080), (120, 130, 140))
    astronaut = Image.open(source / "plugin/models/pictures/astronaut.jpg")
    frame.paste(astronaut.resize((1000, 1000)), (1540, 60))
    exif = Image.Exif()
    exif[0x112] = 6
    frame.rotate(90, expand=True).save(tmp_path / "wide.jpg", exif=exif)
    options = ["--output", "boxes"] if name == "fomo" else []
    plugin = packed(models / f"integer/{name}.tflite", "--isa", "portable", *options)
    for draft in [], ["--draft"]:
        (line,) = lines(qplug, "run", plugin, tmp_path / "wide.jpg", "--threshold", 0.1, *draft)
        best = line["boxes"][0]
        x, y, width, height = best["box"]
        assert (best["index"], best["label"]) == (0, None if name == "fomo" else "person")
        assert 1700 < x + width / 2 < 2100
        assert 400 < y + height / 2 < 800
