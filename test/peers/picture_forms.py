"""One picture in every form that people save it in.

Run with a folder, this writes the small set in test/media/pictures: in each subfolder, every file
holds the pixels of expected.ppm.
"""

import io
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import tifffile
from PIL import Image

ORIENTATION = 0x0112
# What a camera does to an upright scene, for each value of the tag.
AS_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
ADAM7 = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def turned(picture, orientation, kind, **options):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    if orientation in AS_STORED:
        picture = picture.transpose(AS_STORED[orientation])
    return saved(picture, kind, exif=exif, **options)


def tiff(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, metadata=None, **options)
    return file.getvalue()


def heic(mode, pixels, orientation=1):
    """Lossless, since it is coded as RGB. With a mode of 16 bits, the file has 10."""
    file = io.BytesIO()
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    picture = pillow_heif.from_bytes(mode, pixels.shape[1::-1], pixels.tobytes())
    picture.save(file, quality=-1, chroma=444, matrix_coefficients=0, exif=exif.tobytes())
    return file.getvalue()


def xmp(orientation, form='tiff:Orientation="%d"/>'):
    return f"<x:xmpmeta><rdf:Description {form % orientation}</x:xmpmeta>".encode()


def turned_pngs(picture):
    """Each place where a PNG may keep its orientation."""
    stored = np.asarray(picture.transpose(AS_STORED[6]))
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    block = exif.tobytes()
    profile = f"\nexif\n{len(block):8}\n{block[:9].hex()}\n{block[9:].hex()}\n".encode()
    keyword = b"XML:com.adobe.xmp\0\0\0\0\0"
    chunks = {
        "marked_exif": png_chunk(b"eXIf", block),
        "text_exif": png_chunk(b"tEXt", b"exif\0" + block),
        "profile": png_chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(profile)),
        "xmp": png_chunk(b"iTXt", keyword + xmp(6, "><tiff:Orientation>%d</tiff:Orientation>")),
        "exif_over_xmp": png_chunk(b"eXIf", block[6:]) + png_chunk(b"iTXt", keyword + xmp(3)),
    }
    return {f"turned_{name}.png": png(stored, 2, chunks=chunk) for name, chunk in chunks.items()}


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(pixels, colour_type, bits=8, interlaced=False, chunks=b""):
    """The kinds that Pillow reads but does not write."""

    def packed(row):
        if bits < 8:
            return np.packbits(np.unpackbits(row[:, None], axis=1)[:, 8 - bits :]).tobytes()
        return (
            (row.astype(np.uint16) * 257).astype(">u2").tobytes() if bits == 16 else row.tobytes()
        )

    passes = [pixels[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlaced else [pixels]
    rows = b"".join(b"\0" + packed(row) for part in passes if part.size for row in part)
    height, width = pixels.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, interlaced)
    body = png_chunk(b"IHDR", header) + chunks + png_chunk(b"IDAT", zlib.compress(rows))
    return b"\x89PNG\r\n\x1a\n" + body + png_chunk(b"IEND", b"")


def bmp_file(shape, bits, data, header=40, compression=0, masks=(), palette=b"", top_first=False):
    height, width = shape[:2]
    if header == 12:
        info = struct.pack("<IHHHH", 12, width, height, 1, bits)
    else:
        height = -height if top_first else height
        fields = header, width, height, 1, bits, compression, len(data), 0, 0, len(palette) // 4, 0
        info = struct.pack(f"<IiiHHIIiiII{len(masks)}I", *fields, *masks).ljust(header, b"\0")
    offset = 14 + len(info) + len(palette)
    return b"BM" + struct.pack("<III", offset + len(data), 0, offset) + info + palette + data


def bmp(rows, shape, bits, **options):
    rows = rows if options.get("top_first") else rows[::-1]
    data = b"".join(row.tobytes() + bytes(-row.nbytes % 4) for row in rows)
    return bmp_file(shape, bits, data, **options)


def nibbles(indices):
    even = np.pad(indices, [(0, 0), (0, indices.shape[1] % 2)])
    return even[:, ::2] << 4 | even[:, 1::2]


def bmp_runs(indices, bits, palette):
    """Each row is six literal pixels, then runs of one."""
    data = b""
    for row in indices[::-1]:
        literal = row[:6].tobytes() if bits == 8 else nibbles(row[None, :6]).tobytes() + b"\0"
        runs = b"".join(bytes([1, index << (8 - bits)]) for index in row[6:].tolist())
        data += b"\0\6" + literal + runs + b"\0\0"
    compression = 1 if bits == 8 else 2
    return bmp_file(indices.shape, bits, data + b"\0\1", compression=compression, palette=palette)


def pnm(magic, pixels, maximum):
    height, width = pixels.shape[:2]
    header = f"P{magic}\n# a comment\n{width} {height}\n{maximum}\n".encode()
    if magic < 4:
        return header + " ".join(map(str, pixels.flat)).encode()
    return header + pixels.astype(">u2" if maximum > 255 else "u1").tobytes()


def colour_forms(random, shape):
    colours = random.integers(0, 256, (16, 3), np.uint8)
    indices = random.integers(0, 16, shape, np.uint8)
    rgb = colours[indices]
    picture = Image.fromarray(rgb)
    rgba = np.asarray(picture.convert("RGBA"))
    bgr, bgra = rgb[..., ::-1], rgba[..., [2, 1, 0, 3]]
    palette = np.pad(colours[:, ::-1], [(0, 0), (0, 1)]).tobytes()
    masks = 0xFF0000, 0xFF00, 0xFF
    indexed = Image.fromarray(indices)
    indexed.putpalette(colours.tobytes())
    sideways = picture.transpose(AS_STORED[6])
    return picture, {
        **turned_pngs(picture),
        "turned_xmp.webp": saved(sideways, "WEBP", lossless=True, xmp=xmp(6)),
        "plain.gif": saved(indexed, "GIF"),
        "lzw.tiff": saved(picture, "TIFF", compression="tiff_lzw"),
        "turned.tiff": turned(picture, 5, "TIFF"),
        "turned_palette.tiff": turned(indexed, 7, "TIFF", compression="packbits"),
        "cmyk.tiff": saved(picture.convert("CMYK"), "TIFF"),
        "tiles.tiff": tiff(rgb, tile=(16, 16), bigtiff=True),
        "planes.tiff": tiff(
            rgb.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", rowsperstrip=4
        ),
        "16_bit.tiff": tiff(rgb.astype(np.uint16) * 257, byteorder=">"),
        "plain.png": saved(picture, "PNG"),
        "png_named.jpg": saved(picture, "PNG"),
        "opaque.png": png(rgba, 6),
        "16_bit.png": png(rgb, 2, 16),
        "16_bit_opaque_interlaced.png": png(rgba, 6, 16, interlaced=True),
        "interlaced.png": png(rgb, 2, interlaced=True),
        "palette.png": png(indices, 3, 4, True, png_chunk(b"PLTE", colours.tobytes())),
        "turned.png": turned(picture, 6, "PNG"),
        "lossless.webp": saved(picture, "WEBP", lossless=True),
        "turned.webp": turned(picture, 8, "WEBP", lossless=True),
        "plain.bmp": saved(picture, "BMP"),
        "os2.bmp": bmp(bgr, shape, 24, header=12),
        "version_5.bmp": bmp(bgr, shape, 24, header=124),
        "top_first.bmp": bmp(bgr, shape, 24, top_first=True),
        "bit_fields.bmp": bmp(bgra, shape, 32, compression=3, masks=masks),
        "unused_alpha.bmp": bmp(
            np.pad(bgr, [(0, 0), (0, 0), (0, 1)]),
            shape,
            32,
            header=108,
            compression=3,
            masks=(*masks, 0xFF000000),
        ),
        "8_bit.bmp": bmp(indices, shape, 8, palette=palette),
        "4_bit.bmp": bmp(nibbles(indices), shape, 4, palette=palette),
        "8_bit_runs.bmp": bmp_runs(indices, 8, palette),
        "4_bit_runs.bmp": bmp_runs(indices, 4, palette),
        "crlf.ppm": b"P6\r\n%d %d\r\n255\r\n" % picture.size + rgb.tobytes(),
        "text.ppm": pnm(3, rgb, 255),
        "16_bit.ppm": pnm(6, rgb.astype(int) * 257, 65535),
    }


def grey_forms(random, shape):
    levels = random.integers(0, 16, shape, np.uint8)
    grey = levels * 17
    picture = Image.fromarray(grey)
    return picture, {
        "plain.png": saved(picture, "PNG"),
        "4_bit.png": png(levels, 0, 4),
        "4_bit_interlaced.png": png(levels, 0, 4, interlaced=True),
        "16_bit.png": png(grey, 0, 16),
        "opaque.png": saved(picture.convert("LA"), "PNG"),
        "16_bit_opaque.png": png(np.asarray(picture.convert("LA")), 4, 16),
        "plain.bmp": saved(picture, "BMP"),
        "plain.pgm": saved(picture, "PPM"),
        "text.pgm": pnm(2, grey, 255),
        "negative.tiff": tiff(255 - grey, photometric="miniswhite"),
        "16_bit.tiff": tiff(grey.astype(np.uint16) << 8),
        "4_bit.pgm": pnm(5, levels, 15),
        "10_bit.pgm": pnm(5, np.rint(grey / 255 * 1023), 1023),
    }


def bitmap_forms(random, shape):
    white = random.integers(0, 2, shape).astype(bool)
    picture = Image.fromarray(white)
    digits = "".join("0" if pixel else "1" for pixel in white.flat)
    words = (white * 0xFFFF).astype("<u2")
    return picture, {
        "plain.png": saved(picture, "PNG"),
        "plain.bmp": saved(picture, "BMP"),
        "16_bit.bmp": bmp(words, shape, 16, compression=3, masks=(0xF800, 0x7E0, 0x1F)),
        "fax.tiff": saved(picture, "TIFF", compression="group4"),
        "plain.pbm": saved(picture, "PPM"),
        "text.pbm": f"P1 {shape[1]} {shape[0]}\n{digits}".encode(),
    }


def on_white(picture):
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))


def alpha_forms(random, shape):
    colours = random.integers(0, 256, (16, 4), np.uint8)
    colours[:4, 3] = 0, 0, 255, 255
    indices = random.integers(0, 16, shape, np.uint8)
    rgba = colours[indices]
    picture = Image.fromarray(rgba)
    palette = png_chunk(b"PLTE", colours[:, :3].tobytes()) + png_chunk(
        b"tRNS", colours[:, 3].tobytes()
    )
    masks = 0xFF, 0xFF00, 0xFF0000, 0xFF000000
    return on_white(picture), {
        "plain.png": saved(picture, "PNG"),
        "palette.png": png(indices, 3, chunks=palette),
        "lossless.webp": saved(picture, "WEBP", lossless=True),
        "plain.tiff": saved(picture, "TIFF"),
        "version_5.bmp": bmp(rgba, shape, 32, header=124, compression=3, masks=masks),
    }


def colour_key_forms(random, shape):
    levels = random.integers(0, 4, shape, np.uint8)
    grey = levels * 85
    rgb = np.dstack([grey] * 3)
    return Image.fromarray(np.where(grey == 85, 255, grey)), {
        "plain.gif": saved(Image.fromarray(grey), "GIF", transparency=85),
        "2_bit.png": png(levels, 0, 2, chunks=png_chunk(b"tRNS", b"\0\1")),
        "grey.png": png(grey, 0, chunks=png_chunk(b"tRNS", b"\0\x55")),
        "16_bit_grey.png": png(grey, 0, 16, chunks=png_chunk(b"tRNS", b"\x55" * 2)),
        "colour.png": png(rgb, 2, chunks=png_chunk(b"tRNS", b"\0\x55" * 3)),
        "16_bit_colour.png": png(rgb, 2, 16, chunks=png_chunk(b"tRNS", b"\x55" * 6)),
    }


def orientation_forms(random, shape):
    """Flat 8x8 blocks survive JPEG unchanged."""
    blocks = random.integers(0, 256, (shape[0] // 8 + 1, shape[1] // 8 + 2), np.uint8)
    picture = Image.fromarray(blocks.repeat(8, 0).repeat(8, 1))
    options = {"quality": 100, "optimize": True}
    files = {f"{n}.jpg": turned(picture, n, "JPEG", **options) for n in range(1, 9)}
    files["xmp.jpg"] = saved(picture.transpose(AS_STORED[8]), "JPEG", xmp=xmp(8), **options)
    return picture, files


def heif_forms(random, shape):
    """Grey, which AVIF keeps unchanged, with transparent parts."""
    grey = random.integers(0, 4, (shape[0] + 7, shape[1] + 13), np.uint8) * 85
    picture = Image.fromarray(np.where(grey == 85, 255, grey))
    rgb = np.asarray(picture.convert("RGB"))
    rgba = np.dstack([grey] * 3 + [np.where(grey == 85, 0, 255).astype(np.uint8)])
    options = {"quality": 100, "subsampling": "4:4:4"}
    return picture, {
        "plain.heic": heic("RGB", rgb),
        "alpha.heic": heic("RGBA", rgba),
        "turned.heic": heic("RGB", np.rot90(rgb), 6),
        "10_bit.heic": heic("RGB;16", rgb.astype("<u2") * 257),
        "alpha.avif": saved(Image.fromarray(rgba), "AVIF", **options),
        **{f"{n}.avif": turned(picture.convert("RGB"), n, "AVIF", **options) for n in (1, 5, 8)},
    }


def noise(random, shape, mode):
    return Image.frombytes(mode, shape[::-1], random.bytes(shape[0] * shape[1] * len(mode)))


def jpeg_forms(random, shape):
    picture = noise(random, shape, "RGB")
    plain = saved(picture, "JPEG", optimize=True)
    last_coefficient = plain.index(b"\xff\xda") + 12
    return Image.open(io.BytesIO(plain)), {
        "baseline.jpg": plain,
        "progressive.jpg": saved(picture, "JPEG", progressive=True),
        "restarts.jpg": saved(picture, "JPEG", optimize=True, restart_marker_blocks=1),
        # Cameras write these two, and libjpeg warns of them.
        "padded.jpg": plain[:-2] + bytes(16) + plain[-2:],
        "odd_scan_header.jpg": plain[:last_coefficient] + b"\0" + plain[last_coefficient + 1 :],
    }


def cmyk_forms(random, shape):
    file = saved(noise(random, shape, "CMYK"), "JPEG", optimize=True)
    return Image.open(io.BytesIO(file)), {"adobe.jpg": file}


def lossy_webp_forms(random, shape):
    file = saved(noise(random, shape, "RGB"), "WEBP")
    return Image.open(io.BytesIO(file)), {"plain.webp": file}


FAMILIES = {
    "alpha": alpha_forms,
    "bitmap": bitmap_forms,
    "cmyk": cmyk_forms,
    "colour": colour_forms,
    "colour_key": colour_key_forms,
    "grey": grey_forms,
    "heif": heif_forms,
    "jpeg": jpeg_forms,
    "lossy_webp": lossy_webp_forms,
    "orientation": orientation_forms,
}


def write_family(folder, family, shape):
    """Returns the picture that every file holds."""
    picture, files = FAMILIES[family](np.random.default_rng(1), shape)
    files["expected.ppm"] = saved(picture.convert("RGB"), "PPM")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return picture.convert("RGB")


if __name__ == "__main__":
    for name in FAMILIES:
        write_family(Path(sys.argv[1]) / name, name, (9, 11))
