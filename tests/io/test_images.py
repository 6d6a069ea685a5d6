import struct

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import (
    compute_luminance,
    convert_to_rgb,
    convert_to_uint8,
    convert_views_to_uint8,
)
from stereogaze.io.disparity_maps import read_map
from stereogaze.io.image_headers import read_image_size
from stereogaze.io.images import infer_bit_depth, read_image

RGB = np.random.default_rng(0).integers(0, 256, (40, 56, 3), np.uint8)
GREY = compute_luminance(RGB)


@pytest.mark.parametrize("pixels", [RGB, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize("suffix", ["png", "tif", "bmp"])
def test_all_encodings_decode_to_the_same_pixels(tmp_path, pixels, suffix):
    path, image = tmp_path / f"é {{x}}.{suffix}", Image.fromarray(pixels)
    rotation_exif = Image.Exif()
    rotation_exif[ExifTags.Base.Orientation] = 6
    writers = [lambda: image.save(path), lambda: image.convert("RGBA").save(path)]
    if suffix != "bmp":
        pixels_16_bit = (pixels[..., ::-1] if pixels.ndim == 3 else pixels).astype(np.uint16) * 257
        writers += [
            lambda: path.write_bytes(cv2.imencode(f".{suffix}", pixels_16_bit)[1]),
            lambda: image.transpose(Image.ROTATE_90).save(path, exif=rotation_exif),
        ]
    for save in writers:
        save()
        assert read_image_size(path) == (56, 40)
        np.testing.assert_array_equal(convert_to_rgb(read_image(path)), convert_to_rgb(pixels))


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp"])
@pytest.mark.parametrize("read", [read_image, read_image_size])
def test_truncated_file_is_rejected(tmp_path, suffix, read):
    path = tmp_path / f"truncated.{suffix}"
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match=f"truncated.{suffix}"):
        read(path)


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_pixel_limit_is_checked_from_the_header(tmp_path, side):
    (tmp_path / "huge.pgm").write_text(f"P5 {side} {side} 255 ")
    with pytest.raises(InputError, match="over the limit"):
        read_image(tmp_path / "huge.pgm")


def test_all_dtypes_convert_to_the_same_uint8_values():
    for equivalent in (RGB / 255, RGB.astype(np.float32), RGB.astype(int), RGB.astype(">u2") * 256):
        np.testing.assert_array_equal(convert_to_uint8(equivalent), RGB)
    assert convert_to_uint8(np.zeros((2, 2, 4), np.uint8)).min() == 255
    np.testing.assert_allclose(GREY, RGB @ [0.299, 0.587, 0.114], atol=0.51)
    for invalid in (np.full((2, 2), np.nan), np.full((2, 2), 300), np.zeros(5), np.zeros((0, 4))):
        with pytest.raises(InputError):
            convert_to_uint8(invalid)


@pytest.mark.parametrize("suffix", ["pfm", "png", "npy"])
def test_maps_keep_their_values_and_orientation(tmp_path, suffix):
    values, path = GREY.astype(np.uint16) * 200, tmp_path / f"d.{suffix}"
    if suffix == "npy":
        np.save(path, np.asfortranarray(values))
    else:
        cv2.imwrite(str(path), values.astype(np.float32) if suffix == "pfm" else values)
    np.testing.assert_array_equal(read_map(path), values)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError):
        read_map(path)


def scale_to_depth(pixels, bit_depth):
    return np.rint(pixels * ((2**bit_depth - 1) / 255)).astype(np.uint16)


def write_with_opencv(path, samples):
    cv2.imwrite(str(path), samples[..., ::-1] if samples.ndim == 3 else samples)
    return path


@pytest.mark.parametrize("pixels", [RGB, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize("suffix", ["png", "tif", "pnm"])
@pytest.mark.parametrize("bit_depth", [8, 10, 12, 14, 16])
def test_bit_depth_is_inferred(tmp_path, pixels, suffix, bit_depth):
    samples = scale_to_depth(pixels, bit_depth)
    path = write_with_opencv(tmp_path / f"a.{suffix}", samples)
    assert infer_bit_depth([path]) == bit_depth
    np.testing.assert_array_equal(read_image(path), pixels)
    np.testing.assert_array_equal(convert_to_uint8(samples), pixels)


def test_dark_image_gets_the_bit_depth_of_its_set(tmp_path):
    dark, bright = scale_to_depth(RGB // 8, 12), scale_to_depth(RGB, 12)
    paths = [
        write_with_opencv(tmp_path / f"{index}.png", samples)
        for index, samples in enumerate((dark, bright, RGB))
    ]
    assert (infer_bit_depth(paths), infer_bit_depth(paths[2:])) == (12, 8)
    np.testing.assert_array_equal(read_image(paths[0], bit_depth=12), RGB // 8)
    np.testing.assert_array_equal(read_image(paths[2], bit_depth=12), RGB)
    np.testing.assert_array_equal(convert_views_to_uint8(dark, bright), [RGB // 8, RGB])
    np.testing.assert_array_equal(convert_to_uint8(scale_to_depth(RGB // 8, 16)), RGB // 8)
    for bit_depth, expected_message in ((10, "exceeds bit_depth=10"), (7, "from 8 to 16")):
        with pytest.raises(InputError, match=expected_message):
            read_image(paths[1], bit_depth=bit_depth)


def write_12_bit_tiff(path, samples, byte_order, photometric):
    data = np.packbits(np.unpackbits(samples.astype(">u2").view(np.uint8)).reshape(-1, 16)[:, 4:])
    height, width = samples.shape
    tags = {256: width, 257: height, 258: 12, 262: photometric, 273: 8, 279: data.size}
    path.write_bytes(
        {"<": b"II", ">": b"MM"}[byte_order]
        + struct.pack(f"{byte_order}HL", 42, 8 + data.size)
        + data.tobytes()
        + struct.pack(f"{byte_order}H", len(tags))
        + b"".join(struct.pack(f"{byte_order}HHLH2x", tag, 3, 1, tags[tag]) for tag in tags)
        + bytes(4)
    )


def test_declared_bit_depth_overrides_inference(tmp_path):
    pixels, path = GREY // 8, tmp_path / "a"
    samples = scale_to_depth(pixels, 12)
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"sBIT", bytes([12]))
    for save in (
        lambda: write_12_bit_tiff(path, samples, "<", 1),
        lambda: write_12_bit_tiff(path, samples, ">", 1),
        lambda: write_12_bit_tiff(path, 4095 - samples, "<", 0),
        lambda: tifffile.imwrite(path, samples, extratags=[(281, 3, 1, 4095)]),
        lambda: path.write_bytes(b"P5 56 40 4095 " + samples.astype(">u2").tobytes()),
        lambda: Image.fromarray(samples).save(path, "PNG", pnginfo=chunks),
        lambda: Image.fromarray(samples << 4).save(path, "PNG", pnginfo=chunks),
    ):
        save()
        np.testing.assert_array_equal(read_image(path, bit_depth=10), pixels)


@pytest.mark.parametrize(
    "samples",
    [
        255 - GREY,
        scale_to_depth(255 - GREY, 16),
        scale_to_depth(255 - GREY, 10),
        1 - GREY / np.float32(255),
    ],
)
def test_white_is_zero_is_inverted(tmp_path, samples):
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="miniswhite")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), GREY)


@pytest.mark.parametrize(("outlier", "expected"), [(1.01, 255), (40, 255), (-0.02, 0)])
def test_outliers_of_a_unit_range_image_are_clipped(tmp_path, outlier, expected):
    samples, pixels = GREY / np.float32(255), GREY.copy()
    samples[0, 0], pixels[0, 0] = outlier, expected
    Image.fromarray(samples).save(tmp_path / "a.tif")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), pixels)


def test_other_floating_point_ranges_are_not_mistaken_for_the_unit_range():
    sparse = np.where(GREY > 220, GREY, 0)
    np.testing.assert_array_equal(convert_to_uint8(sparse.astype(float)), sparse)
    for invalid in (GREY / 127.5 - 1, GREY * 4.0):
        with pytest.raises(InputError, match="0 to 1 or 0 to 255"):
            convert_to_uint8(invalid)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("follows_pixels", [False, True])
def test_xmp_orientation_of_a_png_gives_one_size(tmp_path, orientation, follows_pixels):
    path, chunks = tmp_path / "a.png", PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", f'<x tiff:Orientation="{orientation}"/>')
    Image.fromarray(RGB).save(path, pnginfo=chunks)
    if follows_pixels:
        content = path.read_bytes()
        start, stop = content.index(b"iTXt") - 4, content.index(b"IDAT") - 4
        path.write_bytes(content[:start] + content[stop:-12] + content[start:stop] + content[-12:])
    with Image.open(path) as image:
        expected = ImageOps.exif_transpose(image)
    assert read_image_size(path) == expected.size == ((56, 40) if orientation < 5 else (40, 56))
    np.testing.assert_array_equal(read_image(path), expected)


def test_xmp_orientation_of_a_tiff_gives_one_size(tmp_path):
    path = tmp_path / "a.tif"
    Image.fromarray(RGB).save(path, compression="tiff_lzw", tiffinfo={700: b'tiff:Orientation="6"'})
    assert read_image_size(path) == (40, 56)
    np.testing.assert_array_equal(read_image(path), np.rot90(RGB, -1))
