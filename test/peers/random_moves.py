"""As random_layers, for the operators that move values without computing new ones."""

import math

import numpy as np
from random_graph import SAMPLES, Graph
from random_layers import MAX_ELEMENTS, any_axis, combine, reshaped
from tflite_model import Operator, Tensor, integers


def reshape(g: Graph, x: Tensor) -> Tensor:
    sizes, rest = [], x.size
    for _ in range(g.choice([0, 1, 2, 3, 3, 3, 4])):
        sizes.append(g.choice([n for n in range(1, 20) if rest % n == 0]))
        rest //= sizes[-1]
    if len(sizes) == 3 and g.chance(0.7):
        sizes, rest = [1, *sizes[1:]], rest * sizes[0]
    return g.apply("RESHAPE", [x, integers([*sizes, -1])], reshaped(x, [*sizes, rest]))


def squeeze_or_expand(g: Graph, x: Tensor) -> Tensor:
    shape = list(x.shape)
    if 1 in shape[:-1] and (len(shape) > 4 or g.chance(0.5)):
        axis = shape.index(1)
        del shape[axis]
        return g.apply("SQUEEZE", [x], reshaped(x, shape), "Squeeze", squeezeDims=[axis])
    if len(shape) > 4:
        return x
    axis, spelled = any_axis(g, len(shape) + 1)
    shape.insert(axis, 1)
    return g.apply("EXPAND_DIMS", [x, integers([spelled])], reshaped(x, shape))


def transpose(g: Graph, x: Tensor) -> Tensor:
    order = g.sample(range(len(x.shape)), len(x.shape))
    if len(order) == 4 and g.chance(0.5):
        order = g.choice([[0, 2, 3, 1], [0, 3, 1, 2], [0, 2, 1, 3]])
    return g.apply("TRANSPOSE", [x, integers(order)], reshaped(x, [x.shape[i] for i in order]))


def pad(g: Graph, x: Tensor, spatial: bool = False) -> Tensor:
    if x.size > MAX_ELEMENTS // 2 and not spatial:
        return x
    spatial = spatial or (len(x.shape) == 4 and g.chance(0.5))
    amounts = [
        [g.randint(0, 2), g.randint(0, 2)]
        if (i in (1, 2) if spatial else g.chance(0.5))
        else [0, 0]
        for i in range(len(x.shape))
    ]
    out = reshaped(x, [size + sum(both) for size, both in zip(x.shape, amounts, strict=True)])
    if g.chance(0.1):
        out.zero = g.zero_point()
    if g.chance(0.2):
        return g.apply("PADV2", [x, integers(amounts), g.constant((), out.scale, out.zero)], out)
    return g.apply("PAD", [x, integers(amounts)], out)


def concatenate(g: Graph, x: Tensor) -> Tensor:
    if x.size > MAX_ELEMENTS // 3:
        return x
    axis, spelled = any_axis(g, len(x.shape))

    def others(tensor: Tensor) -> tuple[object, ...]:
        return tensor.dtype, len(tensor.shape), tensor.shape[:axis], tensor.shape[axis + 1 :]

    parts: list[Tensor] = [x]
    for _ in range(g.randint(0, 3)):
        part = g.choice(
            [t for t in g.values if others(t) == others(x) and (t is x or t.size < 9000)]
        )
        if g.chance(0.15):
            part = g.constant(part.shape, x.scale, x.zero)
        elif (part.scales, part.zero) != (x.scales, x.zero):
            # A reshape relabels the bytes, where a rescale could overflow.
            near = 0.1 < part.scale / x.scale < 10
            operands: list[Tensor | None] = [part] if near else [part, integers(part.shape)]
            part = g.apply("QUANTIZE" if near else "RESHAPE", operands, reshaped(x, part.shape))
        parts.insert(g.randint(0, len(parts)), part)
    shape = list(x.shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    return g.apply("CONCATENATION", [*parts], reshaped(x, shape), "Concatenation", axis=spelled)


def pack(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) > 4 or x.size > MAX_ELEMENTS // 3:
        return x
    alike = [t for t in g.values if (t.dtype, t.shape) == (x.dtype, x.shape)]
    if g.dtype == "uint8":
        alike = [t for t in alike if (t.scales, t.zero) == (x.scales, x.zero)]
    parts = [x, *g.choices(alike, k=g.randint(0, 2))]
    axis, spelled = any_axis(g, len(x.shape) + 1)
    out = reshaped(x, (*x.shape[:axis], len(parts), *x.shape[axis:]))
    return g.apply("PACK", [*parts], out, "Pack", valuesCount=len(parts), axis=spelled)


def split(g: Graph, x: Tensor) -> Tensor:
    axis, spelled = any_axis(g, len(x.shape))
    size = x.shape[axis]

    def parts(*middles: tuple[int, ...]) -> list[Tensor]:
        return [reshaped(x, x.shape[:axis] + middle + x.shape[axis + 1 :]) for middle in middles]

    if len(x.shape) > 1 and size <= 4 and g.chance(0.5):
        operator = Operator(
            "UNPACK", [x], parts(*[()] * size), "Unpack", {"num": size, "axis": spelled}
        )
    elif size > 2 and g.chance(0.5):
        sizes = np.diff([0, *sorted(g.sample(range(1, size), 2)), size]).tolist()
        outputs = parts(*((n,) for n in sizes))
        if g.chance(0.5):
            sizes[g.randrange(3)] = -1
        operator = Operator(
            "SPLIT_V", [x, integers(sizes), integers(spelled)], outputs, "SplitV", {"numSplits": 3}
        )
    else:
        count = g.choice([n for n in (1, 2, 3, 4) if size % n == 0])
        operator = Operator(
            "SPLIT",
            [integers(spelled), x],
            parts(*[(size // count,)] * count),
            "Split",
            {"numSplits": count},
        )
    g.add(operator)
    return g.choice(operator.outputs)


def plain_slice(g: Graph, x: Tensor) -> Tensor:
    begin = [g.randrange(size) if g.chance(0.5) else 0 for size in x.shape]
    rest = [size - start for size, start in zip(x.shape, begin, strict=True)]
    sizes = [g.choice([-1, most, g.randint(1, most)]) for most in rest]
    shape = [most if size < 0 else size for size, most in zip(sizes, rest, strict=True)]
    return g.apply("SLICE", [x, integers(begin), integers(sizes)], reshaped(x, shape))


def strided_slice(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) > 4:
        return x
    bounds, shape = [], []
    masks = {"beginMask": 0, "endMask": 0, "shrinkAxisMask": 0}
    for axis, size in enumerate(x.shape):
        begin, end = (g.randint(-size - 2, size + 2) for _ in range(2))
        step = g.choice([1, 1, 1, 2, 3, -1, -2])
        open_begin, open_end = g.chance(0.4), g.chance(0.4)
        if not range(size)[None if open_begin else begin : None if open_end else end : step]:
            open_begin = open_end = True
        if axis < len(x.shape) - 1 and g.chance(0.1):
            masks["shrinkAxisMask"] |= 1 << axis
            begin, step = g.randrange(-size, size), 1
        else:
            masks["beginMask"] |= open_begin << axis
            masks["endMask"] |= open_end << axis
            shape.append(
                len(range(size)[None if open_begin else begin : None if open_end else end : step])
            )
        bounds.append((begin, end, step))
    operands = [integers(each) for each in zip(*bounds, strict=True)]
    return g.apply("STRIDED_SLICE", [x, *operands], reshaped(x, shape), "StridedSlice", **masks)


def tile(g: Graph, x: Tensor) -> Tensor:
    times = [g.choice([1, 1, 2, 3]) for _ in x.shape]
    if x.size * math.prod(times) > MAX_ELEMENTS:
        return x
    return g.apply("TILE", [x, integers(times)], reshaped(x, np.multiply(x.shape, times).tolist()))


def fill(g: Graph, x: Tensor) -> Tensor:
    """Spreads one element of x over its shape."""
    one = g.apply(
        "SLICE",
        [x, integers([0] * len(x.shape)), integers([1] * len(x.shape))],
        reshaped(x, [1] * len(x.shape)),
    )
    scalar = g.apply("SQUEEZE", [one], reshaped(x, ()), "Squeeze")
    return combine(g, "ADD", x, g.apply("FILL", [integers(x.shape), scalar], reshaped(x, x.shape)))


def resize(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) != 4 or x.size > MAX_ELEMENTS // 6:
        return x
    size = [
        g.choice([2 * n, g.randint(1, min(3 * n, n + 12))]) if n < 30 else n // 2
        for n in x.shape[1:3]
    ]
    name, options = g.choice(
        [
            ("RESIZE_BILINEAR", "ResizeBilinear"),
            ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
        ]
    )
    mode = g.choice([{}, {"alignCorners": True}, {"halfPixelCenters": True}])
    return g.apply(
        name, [x, integers(size)], reshaped(x, (x.shape[0], *size, x.shape[3])), options, **mode
    )


def reduce_extreme(g: Graph, x: Tensor) -> Tensor:
    axes = g.sample(range(len(x.shape)), g.randint(1, len(x.shape)))
    out = reshaped(x, [1 if i in axes else size for i, size in enumerate(x.shape)])
    name = g.choice(["REDUCE_MAX", "REDUCE_MAX", "REDUCE_MIN"])
    return g.apply(name, [x, integers(axes)], out, "Reducer", keepDims=True)


def reverse(g: Graph, x: Tensor) -> Tensor:
    first = g.randrange(len(x.shape))
    axes = range(first, g.randint(first + 1, len(x.shape)))
    return g.apply("REVERSE_V2", [x, integers(axes)], reshaped(x, x.shape))


def mirror_pad(g: Graph, x: Tensor) -> Tensor:
    mode = g.randrange(2)
    amounts = [[g.randint(0, min(size - 1 + mode, 2)) for _ in range(2)] for size in x.shape]
    out = reshaped(x, [size + sum(both) for size, both in zip(x.shape, amounts, strict=True)])
    if out.size > MAX_ELEMENTS:
        return x
    return g.apply("MIRROR_PAD", [x, integers(amounts)], out, "MirrorPad", mode=mode)


def broadcast(g: Graph, x: Tensor) -> Tensor:
    shape = [g.randint(1, 3) if size == 1 else size for size in (1, *x.shape)]
    if len(shape) > 4 or math.prod(shape) > MAX_ELEMENTS:
        return x
    return g.apply("BROADCAST_TO", [x, integers(shape)], reshaped(x, shape))


def depth_blocks(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) != 4:
        return x
    n, h, w, c = x.shape
    for side in g.sample([2, 3, 4], 3):
        if c % side**2 == 0:
            out = reshaped(x, (n, h * side, w * side, c // side**2))
            return g.apply("DEPTH_TO_SPACE", [x], out, "DepthToSpace", blockSize=side)
        if h % side == w % side == 0:
            out = reshaped(x, (n, h // side, w // side, c * side**2))
            return g.apply("SPACE_TO_DEPTH", [x], out, "SpaceToDepth", blockSize=side)
    return x


def batch_blocks(g: Graph, x: Tensor) -> Tensor:
    """There and back, as around a dilated convolution."""
    if len(x.shape) not in (3, 4) or x.size > MAX_ELEMENTS // 8:
        return x
    sizes = x.shape[1:-1]
    block = [g.randint(1, 3) for _ in sizes]
    before = [g.randint(0, 2) for _ in sizes]
    amounts = [[b, -(n + b) % side] for n, b, side in zip(sizes, before, block, strict=True)]
    small = [(n + sum(a)) // side for n, a, side in zip(sizes, amounts, block, strict=True)]
    y = reshaped(x, (x.shape[0] * math.prod(block), *small, x.shape[-1]))
    g.apply("SPACE_TO_BATCH_ND", [x, integers(block), integers(amounts)], y)
    crops = [[g.randint(0, b), after] for b, after in amounts]
    large = [n * side - sum(c) for n, c, side in zip(small, crops, block, strict=True)]
    out = reshaped(x, (x.shape[0], *large, x.shape[-1]))
    return g.apply("BATCH_TO_SPACE_ND", [y, integers(block), integers(crops)], out)


def indices_below(g: Graph, shape: tuple[int, ...], sizes: tuple[int, ...]) -> Tensor:
    """A constant, or an input of the model. `sizes` bounds them along their last axis."""
    values = g.numbers.integers(0, sizes, (SAMPLES, *shape)).astype(np.int32)
    if g.dtype != "int8" or g.chance(0.5):
        return integers(values[0])
    return g.input(Tensor(shape, "int32"), values)


def gather(g: Graph, x: Tensor) -> Tensor:
    rank, count = len(x.shape), g.randint(1, 3)
    if x.size > MAX_ELEMENTS // 3:
        return x
    if g.chance(0.3):
        spanned = g.randint(1, rank)
        indices = indices_below(g, (count, spanned), x.shape[:spanned])
        return g.apply("GATHER_ND", [x, indices], reshaped(x, (count, *x.shape[spanned:])))
    if rank > 1 and g.chance(0.2):
        indices = indices_below(g, (count,), x.shape[:1])
        return g.apply("EMBEDDING_LOOKUP", [indices, x], reshaped(x, (count, *x.shape[1:])))
    axis, spelled = any_axis(g, rank)
    shared = g.randint(0, axis)
    indices = indices_below(g, (*x.shape[:shared], count), (x.shape[axis],))
    out = reshaped(x, (*x.shape[:axis], count, *x.shape[axis + 1 :]))
    return g.apply("GATHER", [x, indices], out, "Gather", axis=spelled, batchDims=shared)


def update_slice(g: Graph, x: Tensor) -> Tensor:
    box = g.constant(tuple(g.randint(1, size) for size in x.shape), x.scale, x.zero)
    start = indices_below(g, (len(x.shape),), x.shape)
    return g.apply("DYNAMIC_UPDATE_SLICE", [x, box, start], reshaped(x, x.shape))
