"""The same scripts, run on qplug.Interpreter and on LiteRT's with its reference kernels.

These need the module, so test_package.py runs them once it has installed that.
"""

import threading
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema
from tflite_model import Operator, Tensor, encode, integers, serialize

import qplug

Reference = partial(
    litert.Interpreter, experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF
)
CONV = {"padding": schema.Padding.SAME, "strideW": 2, "strideH": 2}


def comparable(value):
    """Equal only if types, order and every bit are."""
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, value.tobytes()
    if isinstance(value, dict):
        return [(key, comparable(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [*map(comparable, value)]
    return type(value), value


def alike(script, model, **settings):
    """The script is a generator, and must yield the same on both."""
    source = {"model_path" if isinstance(model, Path) else "model_content": model}
    ours, theirs = (
        [*map(comparable, script(make(**source, **settings)))]
        for make in (qplug.Interpreter, Reference)
    )
    assert ours == theirs != []


def refusal(function, *arguments, **keywords):
    """LiteRT would take a traceback's frames for views of its tensors."""
    try:
        function(*arguments, **keywords)
    except (ValueError, RuntimeError, TypeError) as error:
        return error.with_traceback(None)
    pytest.fail("it was not refused")


def noise(shape, dtype, seed=0):
    random = np.random.default_rng(seed)
    if dtype == np.float32:
        return random.normal(size=shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def infer(interpreter, seed=0):
    for port in interpreter.get_input_details():
        interpreter.set_tensor(port["index"], noise(port["shape"], port["dtype"], seed))
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


def details(interpreter):
    return interpreter.get_input_details(), interpreter.get_output_details()


def named_tensors(interpreter):
    return [tensor for tensor in interpreter.get_tensor_details() if tensor["name"]]


def resized(interpreter, shape, **settings):
    for port in interpreter.get_input_details():
        interpreter.resize_tensor_input(port["index"], shape, **settings)
    interpreter.allocate_tensors()
    return interpreter


def network(dtype="int8", open_axes=()):
    """A convolution, and its result as one row for each sample."""
    zero, count = (0, 4) if dtype == "int8" else (128, 1)
    scales = [2.0 ** -(7 + i) for i in range(count)]
    x = Tensor((1, 6, 6, 3), dtype, [0.5], zero - 3, open_axes=open_axes)
    weights = Tensor((4, 3, 3, 3), dtype, scales, zero, data=noise((4, 3, 3, 3), dtype) | 1)
    bias = Tensor((4,), "int32", [s / 2 for s in scales], data=np.arange(4, dtype=np.int32))
    y = Tensor((1, 3, 3, 4), dtype, [1.0], zero + 5, open_axes=open_axes)
    rows = Tensor((1, 36), dtype, [1.0], zero + 5, open_axes=open_axes[:1])
    real = Tensor((1, 36), "float32", open_axes=open_axes[:1])
    operators = [
        Operator("CONV_2D", [x, weights, bias], [y], "Conv2D", CONV),
        Operator("RESHAPE", [y, integers([-1, 36])], [rows]),
        Operator("DEQUANTIZE", [rows], [real]),
    ]
    return serialize([x], operators, [real])


def one_operator(name, shape, result, *constants, options="", **fields):
    x, y = Tensor(shape, "float32"), Tensor(result, "float32")
    return serialize([x], [Operator(name, [x, *constants], [y], options, fields)], [y])


def accumulator(variable):
    """Adds each input to a resource variable, and gives the sum."""
    x, old, new = (Tensor((1, 2), "float32") for _ in range(3))
    zeros = Tensor((1, 2), "float32", data=np.zeros(2, np.float32))
    handle, first = Tensor((), "resource"), Tensor((), "resource")
    name = "VarHandle", {"container": "", "sharedName": variable}
    operators = [
        Operator("VAR_HANDLE", [], [handle], *name),
        Operator("READ_VARIABLE", [handle], [old]),
        Operator("ADD", [x, old], [new], "Add"),
        Operator("ASSIGN_VARIABLE", [handle, new], []),
    ]
    setup = [
        Operator("VAR_HANDLE", [], [first], *name),
        Operator("ASSIGN_VARIABLE", [first, zeros], []),
    ]
    return serialize([x], operators, [new], setup)


def with_signatures(**models):
    """One file with each model as a signature. The first output has two names."""
    whole = schema.ModelT(version=3, operatorCodes=[], subgraphs=[], buffers=[], signatureDefs=[])
    for key, content in models.items():
        part = schema.ModelT.InitFromPackedBuf(content, 0)
        for subgraph in part.subgraphs:
            for tensor in subgraph.tensors:
                tensor.buffer += len(whole.buffers)
            for operator in subgraph.operators:
                operator.opcodeIndex += len(whole.operatorCodes)
                if isinstance(operator.builtinOptions, schema.CallOnceOptionsT):
                    operator.builtinOptions.initSubgraphIndex += len(whole.subgraphs)
        main = part.subgraphs[0]
        inputs = [schema.TensorMapT("x", main.inputs[0])]
        outputs = [schema.TensorMapT(name, main.outputs[0]) for name in ("y", "again")]
        whole.signatureDefs.append(schema.SignatureDefT(inputs, outputs, key, len(whole.subgraphs)))
        whole.subgraphs += part.subgraphs
        whole.buffers += part.buffers
        whole.operatorCodes += part.operatorCodes
    return encode(whole)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_the_usual_script(dtype, tmp_path):
    def script(interpreter):
        yield details(interpreter), named_tensors(interpreter), interpreter.get_signature_list()
        interpreter.allocate_tensors()
        yield details(interpreter), named_tensors(interpreter), interpreter.num_subgraphs()
        yield infer(interpreter, 1), infer(interpreter, 2)
        yield [interpreter.get_tensor(constant) for constant in (1, 2)]

    (tmp_path / "model.tflite").write_bytes(network(dtype))
    alike(script, network(dtype))
    alike(script, tmp_path / "model.tflite", num_threads=2)


def test_views_are_live_and_copies_are_not():
    def script(interpreter):
        interpreter.allocate_tensors()
        (into,), (out,) = details(interpreter)
        source, result = interpreter.tensor(into["index"]), interpreter.tensor(out["index"])
        copies = []
        for seed in 1, 2:
            source()[0] = noise((6, 6, 3), np.int8, seed)
            interpreter.invoke()
            copies.append(interpreter.get_tensor(out["index"]))
            yield result().copy()
        yield copies
        interpreter.set_tensor(into["index"], noise((3, 6, 6, 1), np.int8).T)
        yield source().copy()
        row = source()[0]
        yield type(refusal(interpreter.resize_tensor_input, into["index"], [2, 6, 6, 3]))
        del row
        yield infer(resized(interpreter, [2, 6, 6, 3])), source().copy()

    alike(script, network())


def test_mistakes_raise_the_same_errors():
    def script(interpreter):
        good = noise((1, 6, 6, 3), np.int8)
        yield str(refusal(interpreter.set_tensor, 0, good))
        yield str(refusal(interpreter.get_tensor, 0))
        yield type(refusal(interpreter.invoke))
        interpreter.allocate_tensors()
        wrong = [good.astype(dtype) for dtype in (np.uint8, np.float32, np.float64, bool)]
        for value in *wrong, good.tolist(), good[0], good[:, :5], good[..., :1], "text":
            error = refusal(interpreter.set_tensor, 0, value)
            yield type(error), str(error)
        for index in -1, 1000, "x":
            yield type(refusal(interpreter.set_tensor, index, good))
            yield type(refusal(interpreter.get_tensor, index))
        yield type(refusal(interpreter.get_tensor, 0, 1))
        yield type(refusal(interpreter.resize_tensor_input, 0, [[1, 6, 6, 3]]))
        yield type(refusal(interpreter.resize_tensor_input, 0, [2, 6, 6, 3], strict=True))
        yield str(refusal(interpreter.get_signature_runner))
        yield str(refusal(interpreter.get_signature_runner, "other"))
        interpreter.resize_tensor_input(0, [2, 6, 6, 3])
        yield type(refusal(interpreter.invoke))

    alike(script, network())
    for arguments in (), ("missing",), (None, b"no model" * 9), ("a", b"b"), ("a", None, None, 0):
        assert type(refusal(qplug.Interpreter, *arguments)) is type(refusal(Reference, *arguments))


def test_batches_need_no_new_plugin(caplog):
    def script(interpreter):
        for size in 5, 1, 17, 0, 2:
            interpreter.resize_tensor_input(0, [size, 6, 6, 3], strict=True)
            yield details(interpreter)
            interpreter.allocate_tensors()
            yield details(interpreter), size and (named_tensors(interpreter), infer(interpreter))

    alike(script, network(open_axes=(0,)))
    assert len(caplog.messages) == 1 and "packing for this CPU" in caplog.text


def test_an_output_may_be_resized_too():
    def script(interpreter):
        (output,) = interpreter.get_output_details()
        for shape in (4, 36), (9, 9):
            interpreter.resize_tensor_input(output["index"], shape)
            yield details(interpreter)
            yield infer(resized(interpreter, (4, 6, 6, 3))), details(interpreter)

    alike(script, network())


@pytest.mark.parametrize("open_axes", [(), (0, 1, 2)])
def test_other_sizes_are_packed(open_axes):
    def script(interpreter):
        for shape in (1, 12, 6, 3), (2, 12, 6, 3), (1, 12, 6, 3):
            yield infer(resized(interpreter, shape)), details(interpreter)

    alike(script, network(open_axes=open_axes))


@pytest.mark.parametrize(
    "model",
    [
        one_operator("REVERSE_V2", (1, 4), (1, 4), integers([0])),
        one_operator("CUMSUM", (1, 4), (1, 4), integers(0), options="Cumsum"),
        one_operator("SUM", (1, 4), (1, 4), integers([0]), options="Reducer", keepDims=True),
        one_operator("TRANSPOSE", (1, 4), (4, 1), integers([1, 0])),
        one_operator("TILE", (1, 4), (2, 4), integers([2, 1])),
    ],
    ids=["reverse", "cumsum", "sum", "transpose", "tile"],
)
def test_a_batch_whose_samples_mix(model):
    alike(lambda interpreter: infer(resized(interpreter, (3, 4))), model)


def test_a_shape_that_the_model_cannot_take():
    def script(interpreter):
        yield isinstance(refusal(resized, interpreter, (2, 4)), RuntimeError)
        yield infer(resized(interpreter, (1, 4)))

    alike(script, one_operator("RESHAPE", (1, 4), (1, 2, 2), integers([1, 2, 2])))


def test_resource_variables_outlast_a_reset():
    def script(interpreter):
        for step in interpreter.allocate_tensors, interpreter.reset_all_variables:
            for seed in 1, 2:
                step()
                yield infer(interpreter, seed)

    alike(script, accumulator("sum"))


def test_a_reset_starts_an_lstm_again(models):
    def script(interpreter):
        interpreter.allocate_tensors()
        # The two round int8 differently, so this compares only which answers repeat.
        answers = [infer(interpreter), infer(interpreter)]
        for step in interpreter.reset_all_variables, interpreter.allocate_tensors:
            step()
            answers.append(infer(interpreter))
        answers = [*map(comparable, answers)]
        yield [*map(answers.index, answers)], details(interpreter)
        assert answers[0] == answers[2] != answers[1]

    alike(script, models / "integer/lstm.tflite")


def test_signatures():
    def script(interpreter):
        yield interpreter.get_signature_list(), interpreter.num_subgraphs()
        yield str(refusal(interpreter.get_signature_runner))
        picture, first, second = map(
            interpreter.get_signature_runner, ("serving_default", "first", "second")
        )
        for size in 1, 4, 1:
            yield picture(x=noise((size, 6, 6, 3), np.int8))
            yield picture.get_input_details(), picture.get_output_details()
            yield first(x=noise((1, 2), np.float32)), second(x=noise((1, 2), np.float32, size))
        x = noise((1, 2), np.float32)
        for inputs in {}, {"z": x}, {"x": x.astype(np.float64)}:
            yield str(refusal(first, **inputs))
        # The plain calls share the first subgraph, and its state. LiteRT wants no runners then.
        del picture, first, second
        yield infer(interpreter), details(interpreter)

    parts = {"first": accumulator("a"), "serving_default": network(), "second": accumulator("b")}
    alike(script, with_signatures(**parts))


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_preserved_tensors(dtype):
    def script(interpreter):
        infer(resized(interpreter, (2, 6, 6, 3)))
        yield [interpreter.get_tensor(tensor["index"]) for tensor in named_tensors(interpreter)]

    alike(script, network(dtype), experimental_preserve_all_tensors=True)


def test_what_it_cannot_do_raises():
    def says(words, function, *arguments, **keywords):
        with pytest.raises(qplug.UnsupportedError, match=words):
            function(*arguments, **keywords)

    says("no delegates", qplug.load_delegate, "libedgetpu.so.1")
    says("no delegates", qplug.Interpreter, model_content=network(), experimental_delegates=[1])
    interpreter = resized(qplug.Interpreter(model_content=network()), (1, 6, 6, 3))
    infer(interpreter)
    says("experimental_preserve_all_tensors", interpreter.get_tensor, 3)
    says("sets only inputs", interpreter.set_tensor, 2, np.zeros(4, np.int32))
    says("no input", interpreter.resize_tensor_input, 3, [1])

    unknown = qplug.Interpreter(model_content=one_operator("Mystery", (1,), (1,)))
    says("<bytes>: .*Mystery", unknown.allocate_tensors)

    shared = qplug.Interpreter(
        model_content=with_signatures(a=accumulator("v"), b=accumulator("v"))
    )
    x = np.ones((1, 2), np.float32)
    assert shared.get_signature_runner("b")(x=x)["y"].tolist() == [[1, 1]]
    says("share the variable 'v'", shared.get_signature_runner("a"), x=x)
    says("resource variables", shared.get_signature_runner("b"), x=np.ones((2, 2), np.float32))
    shared.allocate_tensors()
    says("share the variable 'v'", shared.invoke)


def test_labels_that_do_not_fit_are_no_obstacle(tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(network())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.txt", "too\nfew\n")
    alike(lambda interpreter: infer(resized(interpreter, (1, 6, 6, 3))), path)


def test_a_dynamic_range_model_warns():
    weights = Tensor((2, 4), "int8", [0.5], data=noise((2, 4), np.int8))
    model = one_operator("FULLY_CONNECTED", (1, 4), (1, 2), weights, None, options="FullyConnected")
    with pytest.warns(match="dynamic-range"):
        qplug.Interpreter(model_content=model).allocate_tensors()


def test_the_file_may_change_once_it_is_read(tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(network())
    interpreters = qplug.Interpreter(str(path)), Reference(model_content=network())
    path.write_bytes(network("uint8"))
    ours, theirs = (infer(resized(each, (2, 6, 6, 3))) for each in interpreters)
    assert comparable(ours) == comparable(theirs)


def test_calls_that_overlap_are_refused():
    interpreter = resized(qplug.Interpreter(model_content=network()), (20000, 6, 6, 3))
    errors = []

    def call():
        for _ in range(5000):
            try:
                if not errors:
                    interpreter.invoke()
            except RuntimeError as error:
                errors.append(str(error))

    other = threading.Thread(target=call)
    other.start()
    call()
    other.join()
    assert "another thread" in errors[0]
