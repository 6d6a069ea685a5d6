import itertools

import numpy as np
import pytest
from video.clips import HEIGHT, WIDTH, create_shot, pack, write_video

from stereogaze.comfort.video.assessment import assess_video_frames, assess_video_shots
from stereogaze.core.errors import InputError
from stereogaze.io.video.files import format_time, parse_time
from stereogaze.io.video.reading import StereoVideo
from stereogaze.io.video.writing import StereoVideoWriter

PAIRS = create_shot("motorcycle", 2)


def assert_views_equal_source(video, pairs=PAIRS):
    for frame, pair in zip(video.decode_frames(), pairs, strict=True):
        views = video.convert_views(frame)
        for actual, expected in zip((views.left, views.right), pair, strict=True):
            assert np.abs(actual.astype(int) - expected).mean() < 6
            assert actual.std() == pytest.approx(expected.std(), rel=0.03)


def set_stereo_mode(mode):
    return lambda stream: stream.metadata.update(stereo_mode=mode)


@pytest.mark.parametrize(
    ("name", "images", "options"),
    [
        ("a.sbs.mp4", pack(PAIRS), {}),
        ("a.sbs.mov", pack(PAIRS), {"color_range": 2}),
        ("a.tb-rl.mkv", pack([pair[::-1] for pair in PAIRS], 0), {"pixel_format": "yuv420p10le"}),
        ("a.mkv", pack([p[::-1] for p in PAIRS]), {"configure": set_stereo_mode("right_left")}),
        (
            "a.webm",
            pack(PAIRS, 0),
            {"codec": "libvpx-vp9", "configure": set_stereo_mode("top_bottom")},
        ),
        *(
            (
                "a.sbs.mp4",
                [np.rot90(image, -turns) for image in pack(PAIRS)],
                {"configure": lambda stream, turns=turns: stream.set_display_rotation(90 * turns)},
            )
            for turns in (1, 2, 3)
        ),
    ],
)
def test_views_survive_each_container_and_the_writer(tmp_path, name, images, options):
    video = StereoVideo(write_video(tmp_path / name, images, **options))
    assert (video.width, video.height, video.pixel_aspect) == (WIDTH, HEIGHT, (1, 1))
    assert_views_equal_source(video)

    writer = StereoVideoWriter(video)
    path = tmp_path / f"unnamed.{writer.suffix.rpartition('.')[2]}"
    frames = video.decode_frames()
    writer.write(path, ((f.time_s, video.convert_views(f, writer.pixel_format)) for f in frames))
    output = StereoVideo(path)
    assert (output.track.bit_depth, output.pixel_aspect) == (video.track.bit_depth, (1, 1))
    assert_views_equal_source(output)


@pytest.mark.parametrize(
    ("name", "axis", "sample_aspect", "expected"),
    [
        ("a.sbs.mp4", 1, 1, (2, 1)),
        ("a.top-bottom.mp4", 0, 1, (1, 2)),
        ("a.fsbs.mp4", 1, 1, (1, 1)),
        ("a.sbs.mp4", 1, 2, (2, 1)),
        ("a.hsbs.mp4", 1, 2, (2, 1)),
        ("a.hsbs.mp4", 1, 3, (6, 1)),
    ],
)
def test_pixel_aspect_combines_layout_and_sample_aspect(
    tmp_path, name, axis, sample_aspect, expected
):
    images = [image[:, ::2] if axis else image[::2] for image in pack(PAIRS, axis)]

    def configure(stream):
        stream.cctx.sample_aspect_ratio = sample_aspect

    assert (
        StereoVideo(write_video(tmp_path / name, images, configure=configure)).pixel_aspect
        == expected
    )


@pytest.mark.parametrize("projection", ["equirectangular-180", "equirectangular-360"])
def test_projection_is_written_and_read(tmp_path, projection):
    source = write_video(tmp_path / "a.top-bottom.mp4", pack(PAIRS, 0))
    video, path = StereoVideo(source, projection=projection), tmp_path / "b.mp4"
    frames = ((frame.time_s, video.convert_views(frame)) for frame in video.decode_frames())
    StereoVideoWriter(video).write(path, frames)
    assert (StereoVideo(path).layout, StereoVideo(path).projection) == ("top-bottom", projection)


def test_two_files_must_have_one_size(tmp_path):
    left, right = (write_video(tmp_path / f"{i}.mp4", [p[i] for p in PAIRS]) for i in (0, 1))
    assert_views_equal_source(StereoVideo(left, right))
    with pytest.raises(InputError, match="one size and frame rate"):
        StereoVideo(left, write_video(tmp_path / "wide.mp4", pack(PAIRS)))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_range_has_the_indices_and_times_of_a_variable_frame_rate(tmp_path, suffix):
    times = list(itertools.accumulate([0.04, 0.2, 0.1] * 10, initial=0))
    path = write_video(tmp_path / f"a.sbs{suffix}", pack(PAIRS[:1] * 31), times=times)
    frames = list(StereoVideo(path, start_s=times[25], end_s=times[29]).decode_frames())
    assert [frame.index for frame in frames] == [25, 26, 27, 28]
    assert [frame.time_s for frame in frames] == pytest.approx(times[25:29], abs=1e-3)
    assert len(list(StereoVideo(path).decode_frames())) == 31
    with pytest.raises(InputError, match="no frame from 9 s"):
        list(assess_video_frames(path, start_s=9))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_generator_raises_after_the_last_intact_frame(tmp_path, suffix):
    path = write_video(tmp_path / f"a.sbs{suffix}", pack(PAIRS[:1] * 36))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    frames = []
    with pytest.raises(InputError, match="truncated or damaged"):
        frames.extend(assess_video_frames(path))
    assert [frame.frame for frame in frames] == list(range(12))


@pytest.mark.parametrize(
    "content", [b"", b"not a video", b"ffconcat version 1.0\nfile b.sbs.mp4\n"]
)
def test_other_formats_are_rejected(tmp_path, content):
    write_video(tmp_path / "b.sbs.mp4", pack(PAIRS))
    (tmp_path / "a.sbs.mp4").write_bytes(content)
    with pytest.raises(InputError, match="not a readable video"):
        StereoVideo(tmp_path / "a.sbs.mp4")


@pytest.mark.parametrize(
    ("name", "images", "message"),
    [
        ("a.mp4", [pair[0] for pair in PAIRS], "is a 2D video"),
        ("a.sbs.mp4", [pair[0] for pair in PAIRS], "is a 2D video"),
        ("a.sbs.mp4", pack([(pair[0], pair[0]) for pair in PAIRS]), "both views are the same"),
        ("a.mp4", pack(PAIRS), "pass --layout side-by-side"),
    ],
)
def test_2d_and_undeclared_videos_are_rejected(tmp_path, name, images, message):
    with pytest.raises(InputError, match=message):
        assess_video_shots(write_video(tmp_path / name, images))


def test_real_files_declare_their_views(shared, caplog):
    camera = StereoVideo(shared / "data/video/vr180-camera.mp4")
    assert (camera.layout, camera.projection) == ("top-bottom", "equirectangular-180")
    assert "mesh projection" in caplog.text
    spatial = StereoVideo(shared / "data/video/water-mvhevc.mov")
    frames = list(spatial.decode_frames())
    assert (spatial.layout, spatial.projection, len(frames)) == ("mv-hevc", "planar", 5)
    assert bytes(frames[0].left.frame.side_data["VIEW_ID"])[0] == 1  # its base layer is the right


def test_time_codes():
    assert [parse_time(text) for text in ("90", "1:30", "1:01:30.5")] == [90, 90, 3690.5]
    assert (format_time(3690.5), format_time(59.9996)) == ("01:01:30.500", "00:01:00.000")
    for text in ("", "-1", "nan", "1:2:3:4", "9" * 400):
        with pytest.raises(InputError, match="a time must be"):
            parse_time(text)


def test_audio_codec_delay_is_not_truncation(tmp_path):
    path = write_video(tmp_path / "a.sbs.mkv", pack(PAIRS), has_audio=True)
    assert_views_equal_source(StereoVideo(path))
