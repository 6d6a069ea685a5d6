import base64
import io
import struct
import subprocess
import sys

import cv2
import numpy as np
import pillow_heif
import pytest
from oracles.scenes import render_box_pair
from PIL import ExifTags, Image, PngImagePlugin

from stereogaze import InputError, read_stereo
from stereogaze.disparity.survey import disparity_quantiles
from stereogaze.io.stereo.containers import read_views
from stereogaze.io.stereo.headers import read_view_size
from stereogaze.io.stereo.layouts import (
    LAYOUTS,
    parse_filename_declarations,
    parse_layout,
    resolve_layout,
)
from stereogaze.io.stereo.mpo import join_frames

LEFT, RIGHT = render_box_pair(96, 128)[:2]
TRIAL_COUNT = 200


def save_image(path, image, **options):
    Image.fromarray(image).save(path, quality=98, subsampling=0, **options)
    return path


def save_mpo(path, *frames, **options):
    extra_frames = [Image.fromarray(frame) for frame in frames[1:]]
    return save_image(
        path, frames[0], format="MPO", save_all=True, append_images=extra_frames, **options
    )


def encode_jpeg(image, **options):
    return save_image(io.BytesIO(), image, format="JPEG", **options).getvalue()


def create_segment(marker, payload):
    return bytes([0xFF, marker]) + struct.pack(">H", len(payload) + 2) + payload


def save_jps(path, image, descriptor):
    segment = create_segment(0xE3, b"_JPSJPS_" + struct.pack(">HI", 4, descriptor))
    return save_image(path, image, format="JPEG", extra=segment)


def save_ster(path, image, mode):
    content = save_image(path, image, format="PNG").read_bytes()
    with path.open("wb") as file:
        file.write(content[:33])  # the signature and IHDR
        PngImagePlugin.putchunk(file, b"sTER", bytes([mode]))
        file.write(content[33:])
    return path


def save_vr_jpeg(path, full_width):
    """Write the right view in two extended XMP segments, in reverse order."""
    xmp = (
        'GImage:Mime="image/jpeg" GPano:CroppedAreaImageWidthPixels="128" '
        f'GPano:FullPanoWidthPixels="{full_width}"'
    )
    packet = b'GImage:Data="%s"' % base64.b64encode(encode_jpeg(RIGHT)).rstrip(b"=")
    prefix = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32 + struct.pack(">L", len(packet))
    segments = [
        create_segment(0xE1, prefix + struct.pack(">L", start) + packet[start:stop])
        for start, stop in ((1001, None), (0, 1001))
    ]
    return save_image(path, LEFT, xmp=xmp.encode(), extra=b"".join(segments))


def create_orientation_exif(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def assert_views_match(views, tolerance=3):
    for view, expected in zip(views, (LEFT, RIGHT), strict=True):
        assert view.shape == expected.shape
        assert np.abs(view.astype(int) - expected).mean() <= tolerance


@pytest.mark.parametrize(
    ("layout", "image", "tolerance"),
    [
        ("side-by-side", np.hstack([LEFT, RIGHT]), 0),
        ("SBS", np.hstack([LEFT, LEFT[:, :1], RIGHT]), 0),
        ("cross-eyed", np.hstack([RIGHT, LEFT]), 0),
        ("top-bottom", np.vstack([LEFT, RIGHT]), 0),
        ("bottom-top", np.vstack([RIGHT, LEFT]), 0),
        ("half-width", np.hstack([LEFT, RIGHT])[:, ::2], 12),
        ("half-width-cross-eyed", np.hstack([RIGHT, LEFT])[:, ::2], 12),
        ("half-height", np.vstack([LEFT, RIGHT])[::2], 12),
    ],
)
def test_layout_is_read_from_the_argument_or_the_file_name(tmp_path, layout, image, tolerance):
    assert_views_match(read_stereo(save_image(tmp_path / "a.png", image), layout), tolerance)
    assert_views_match(read_stereo(save_image(tmp_path / f"a_{layout}.png", image)), tolerance)


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("a.Left_Right.jpg", "side-by-side"),
        ("a sbs crosseyed.jpg", "cross-eyed"),
        ("a.half-sbs.jpg", "half-width"),
        ("usbstick.jpg", None),
        ("red-cross.jpg", None),
        ("kings_cross_sbs.jpg", "side-by-side"),
        ("rl_sbs.jpg", "side-by-side"),
        ("a_sbs_crossing.jpg", "side-by-side"),
        ("a_sbs_rl.jpg", "cross-eyed"),
        ("a.SBS.cross.jpg", "cross-eyed"),
        ("a.3D.H-SBS.RL.jpg", "half-width-cross-eyed"),
        ("a (Full-SBS).jpg", "side-by-side"),
        ("a_half-left-right.jpg", "half-width"),
        ("a.HTAB.png", "half-height"),
        ("a.Half-OU.png", "half-height"),
        ("a.HOU_rl.png", "half-height-bottom-top"),
        ("a.half-top-bottom.png", "half-height"),
        ("a.top-bottom.half.png", "half-height"),
        ("a_top-bottom_rl.png", "bottom-top"),
        ("a.3D.TAB.png", "top-bottom"),
        ("new tab.png", None),
        ("chien ou chat.png", None),
    ],
)
def test_layout_is_parsed_from_the_file_name(name, layout):
    assert resolve_layout(parse_filename_declarations(name), name) == layout


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_name_parses_to_itself(layout):
    assert parse_layout(layout) == layout
    assert resolve_layout(parse_filename_declarations(f"a.{layout}.png"), "a") == layout


def test_option_synonyms_are_accepted():
    names = ("lr", "parallel", "RL", "cross", "tb", "over_under", "half-side-by-side", "HTAB")
    assert [parse_layout(name) for name in names] == [
        *["side-by-side"] * 2,
        *["cross-eyed"] * 2,
        *["top-bottom"] * 2,
        *("half-width", "half-height"),
    ]


def test_jps_is_cross_eyed_unless_its_header_or_name_declares_an_order(tmp_path):
    for name, views in (
        ("a.JPS", [RIGHT, LEFT]),
        ("a_sbs.jps", [RIGHT, LEFT]),
        ("a.left-right.jps", [LEFT, RIGHT]),
    ):
        assert_views_match(
            read_stereo(save_image(tmp_path / name, np.hstack(views), format="JPEG"))
        )
    assert_views_match(
        read_stereo(save_jps(tmp_path / "a.jps", np.vstack([LEFT, RIGHT]), 0x040301))
    )


def test_jps_separation_and_pixel_aspect_are_applied(tmp_path):
    path = save_jps(tmp_path / "a.jps", np.hstack([RIGHT, 0 * LEFT[:, :40], LEFT]), 0x28000201)
    assert_views_match(read_stereo(path))
    assert read_view_size(path) == (128, 96)
    save_jps(path, np.hstack([RIGHT, LEFT])[::2], 0x010201)  # side by side at half height
    assert_views_match(read_stereo(path), 12)


@pytest.mark.parametrize("mode", [0, 1])
@pytest.mark.parametrize("width", [121, 125, 128])
def test_ster_chunk_gives_order_and_padding(tmp_path, mode, width):
    views = [LEFT[:, :width], RIGHT[:, :width]]
    first, second = views if mode else views[::-1]
    image = np.hstack([first, 0 * LEFT[:, : -width % 8], second])
    np.testing.assert_array_equal(read_stereo(save_ster(tmp_path / "a.pns", image, mode)), views)


def test_conflicting_declarations_are_rejected_unless_overridden(tmp_path, caplog):
    image = np.hstack([LEFT, RIGHT])
    for path in (
        save_image(tmp_path / "a-left-right-cross-eyed.png", image),
        save_image(tmp_path / "a-sbs-top-bottom.png", image),
        save_ster(tmp_path / "a_sbs_rl.png", image, 1),
        save_jps(tmp_path / "a.left-right.jps", image, 0x000201),
    ):
        with pytest.raises(InputError, match=r"conflicting.*states.*but.*states"):
            read_stereo(path)
        caplog.clear()
        assert_views_match(read_stereo(path, "side-by-side"))
        assert "conflicting" in caplog.text


def test_mpo_viewpoint_numbers_give_the_order(tmp_path):
    path = tmp_path / "a.mpo"
    path.write_bytes(join_frames(encode_jpeg(LEFT), encode_jpeg(RIGHT)))
    assert_views_match(read_stereo(path))
    field = struct.pack("<HHL", 0xB101, 4, 1)
    parts = join_frames(encode_jpeg(RIGHT), encode_jpeg(LEFT)).split(field)
    path.write_bytes(field.join([parts[0], b"\2" + parts[1][1:], b"\1" + parts[2][1:]]))
    assert_views_match(read_stereo(path))


def test_upside_down_mpo_exchanges_its_frames(tmp_path):
    frames = np.rot90(RIGHT, 2), np.rot90(LEFT, 2)
    path = save_mpo(tmp_path / "a.mpo", *frames, exif=create_orientation_exif(3))
    assert_views_match(read_stereo(path))


@pytest.mark.parametrize(("frame_type", "expected_message"), [(1, "panorama"), (3, "multi-angle")])
def test_mpo_sequences_are_rejected_by_type(tmp_path, frame_type, expected_message):
    content = join_frames(encode_jpeg(LEFT), encode_jpeg(RIGHT))
    header = content[:200].replace(b"\2\0\2", bytes([frame_type, 0, 2]))
    (tmp_path / "a.mpo").write_bytes(header + content[200:])
    with pytest.raises(InputError, match=expected_message):
        read_stereo(tmp_path / "a.mpo")


def test_fujifilm_parallax_is_read_from_the_second_frame(tmp_path):
    exif = Image.Exif()
    maker_note = b"FUJIFILM" + struct.pack("<LHHHLLLll", 12, 1, 0xB211, 10, 1, 30, 0, -25, 1)
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.MakerNote] = maker_note
    path = tmp_path / "a.mpo"
    path.write_bytes(join_frames(encode_jpeg(LEFT), encode_jpeg(RIGHT, exif=exif)))
    assert read_views(path).stored_shift_px == -32
    assert_views_match(read_stereo(path))


@pytest.mark.parametrize(
    ("full_width", "projection", "width"),
    [
        (256, "equirectangular-180", 128),
        (128, "equirectangular-360", 128),
        (320, "equirectangular-180", 160),
    ],
)
def test_vr_jpeg_is_read_and_padded_to_its_projection(tmp_path, full_width, projection, width):
    path = save_vr_jpeg(tmp_path / "a.vr.jpg", full_width)
    views, margin = read_views(path), (width - 128) // 2
    assert (views.projection, read_view_size(path)) == (projection, (width, 96))
    assert_views_match([view[:, margin : margin + 128] for view in (views.left, views.right)])


def test_projection_of_a_packed_image_is_read_from_xmp(tmp_path):
    xmp = b"<GPano:ProjectionType>equirectangular</GPano:ProjectionType>"
    for height, projection in ((96, "equirectangular-180"), (64, "equirectangular-360")):
        image = np.vstack([LEFT[:height], RIGHT[:height]])
        path = save_image(tmp_path / "a.top-bottom.jpg", image, xmp=xmp)
        assert read_views(path).projection == projection


def test_unsupported_formats_are_rejected_by_name(tmp_path):
    lif_path = tmp_path / "leia.jpg"
    lif_path.write_bytes(encode_jpeg(LEFT) + struct.pack(">LLH", 0, 10, 0x1E1A))
    google_xmp = (
        b'xmlns:GDepth="http://ns.google.com/photos/1.0/depthmap/" GImage:Mime="image/jpeg"'
    )
    apple_path = tmp_path / "apple.jpg"
    depth_map = Image.fromarray(LEFT[::2, ::2, 0])
    depth_map.encoderinfo = {"xmp": b"<apdi:AuxiliaryImageType>disparity</apdi:AuxiliaryImageType>"}
    save_image(apple_path, LEFT, format="MPO", save_all=True, append_images=[depth_map])
    for path, expected_message in (
        (lif_path, "Leia Image Format"),
        (save_image(tmp_path / "google.jpg", LEFT, xmp=google_xmp), "portrait with a depth map"),
        (apple_path, "portrait with a depth map"),
        (save_jps(tmp_path / "a.jps", LEFT, 0x000401), "an anaglyph"),
    ):
        with pytest.raises(InputError, match=expected_message):
            read_stereo(path, "side-by-side")


def test_real_spatial_photographs_are_read(shared):
    heic, vr180, nintendo = (
        read_views(shared / "data" / name)
        for name in (
            "photos-spatial/vision-pro.HEIC",
            "photos-spatial/tool-made.vr.jpg",
            "photos/frozenpond.mpo",
        )
    )
    assert (heic.layout, heic.projection, heic.right.shape) == ("heic", "planar", (2560, 2560, 3))
    assert np.median(disparity_quantiles(heic.left, heic.right)) < 0  # parallel cameras
    assert (vr180.projection, vr180.right.shape) == ("equirectangular-180", (1280, 1280, 3))
    assert nintendo.stored_shift_px == -43


def test_view_size_is_read_without_numpy(tmp_path):
    path = save_image(tmp_path / "a.hsbs.png", LEFT)
    code = (
        "import sys; from stereogaze.io.stereo.headers import read_view_size;"
        f"print(read_view_size({str(path)!r}), 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "(128, 96) False\n"


@pytest.mark.parametrize("kind", ["mpo", "jps", "pns", "vr.jpg", "sbs.tif", "sbs.heic", "sbs.png"])
def test_corrupted_file_gives_views_or_an_input_error(tmp_path, kind):
    path, image = tmp_path / f"a.{kind}", np.hstack([LEFT, RIGHT])[:32]
    exif = create_orientation_exif(3)
    match kind:
        case "mpo":
            path.write_bytes(join_frames(*[encode_jpeg(image[:, :32], exif=exif)] * 2))
        case "jps":
            save_jps(path, image, 0x08000201)
        case "pns":
            save_ster(path, image, 1)
        case "vr.jpg":
            save_vr_jpeg(path, 256)
        case "sbs.heic":
            pillow_heif.from_pillow(Image.fromarray(image)).save(path)
        case _:
            cv2.imwrite(str(path), image.astype(np.uint16) * 4)
    content, rng = path.read_bytes(), np.random.default_rng(0)
    outcomes = set()
    for trial in range(TRIAL_COUNT):
        corrupted = bytearray(content)
        for _ in range(trial % 4):
            offset = int(rng.integers(-200, 600))  # headers and trailers
            corrupted[offset] = rng.choice([0, 255, rng.integers(256)])
        path.write_bytes(corrupted[: rng.integers(len(content))] if trial % 10 == 9 else corrupted)
        try:
            left, right = read_stereo(path)
        except InputError as error:
            outcomes.add("rejected" if path.name in str(error) else str(error))
        else:
            assert left.dtype == right.dtype == np.uint8
            assert left.shape[1::-1] == right.shape[1::-1] == read_view_size(path)
            outcomes.add("read")
    assert outcomes == {"read", "rejected"}


def test_exif_rotation_precedes_the_split(tmp_path):
    path = save_image(
        tmp_path / "a.jpg", np.rot90(np.hstack([LEFT, RIGHT])), exif=create_orientation_exif(6)
    )
    assert_views_match(read_stereo(path, "side-by-side"))


def test_mpo_views_are_selected_and_rotated(tmp_path):
    path = tmp_path / "a.mpo"
    assert_views_match(read_stereo(save_mpo(path, LEFT, RIGHT), "top-bottom"))
    assert_views_match(read_stereo(save_mpo(path, LEFT, LEFT[::4, ::4], RIGHT)))
    save_mpo(path, np.rot90(LEFT), np.rot90(RIGHT), exif=create_orientation_exif(6))
    assert_views_match(read_stereo(path))


@pytest.mark.parametrize(
    ("second_frame", "expected_message"),
    [(LEFT[::4, ::4], "thumbnail"), (LEFT[..., 0], "gain map")],
)
def test_auxiliary_mpo_frames_are_rejected(tmp_path, second_frame, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_stereo(save_mpo(tmp_path / "a.mpo", LEFT, second_frame))


def test_side_by_side_image_with_a_thumbnail_is_read(tmp_path):
    path = save_mpo(tmp_path / "a.jpg", np.hstack([LEFT, RIGHT]), LEFT[::4, ::4])
    assert_views_match(read_stereo(path, "side-by-side"))


def test_invalid_layouts_and_truncated_files_are_rejected(tmp_path):
    undeclared_path = save_image(tmp_path / "a.png", np.hstack([LEFT, RIGHT]))
    with pytest.raises(InputError, match="--layout"):
        read_stereo(undeclared_path)
    with pytest.raises(InputError, match="unknown layout"):
        read_stereo(undeclared_path, "diagonal")
    with pytest.raises(InputError, match="too small"):
        read_stereo(save_image(tmp_path / "b.png", LEFT[:, :1]), "side-by-side")
    content = save_mpo(tmp_path / "c.mpo", LEFT, RIGHT).read_bytes()
    for fraction in (0.01, 0.3, 0.51, 0.9):
        (tmp_path / "c.mpo").write_bytes(content[: int(fraction * len(content))])
        with pytest.raises(InputError, match=r"c\.mpo"):
            read_stereo(tmp_path / "c.mpo")
