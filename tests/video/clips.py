"""Small stereo clips with known parallax, cuts and defects."""

import functools
from fractions import Fraction

import av
import cv2
import numpy as np
from skimage import data

WIDTH, HEIGHT, FRAME_RATE = 320, 180, 24


@functools.cache
def load_scene(name):
    """Return 480 x 324 views: the pair `motorcycle`, or a photograph on a slanted plane."""
    if name == "motorcycle":
        left, right = (
            cv2.resize(view, (480, 324), interpolation=cv2.INTER_AREA)
            for view in data.stereo_motorcycle()[:2]
        )
        return left, np.roll(right, 32, axis=1)
    left = cv2.resize(getattr(data, name)(), (480, 324), interpolation=cv2.INTER_AREA)
    shear = np.array([[1, -4 / 324, 5], [0, 1, 0]])  # +5 px at the top and +1 px at the bottom
    return left, cv2.warpAffine(left, shear, (480, 324), borderMode=cv2.BORDER_REFLECT)


def create_shot(name, frame_count=12, *, pan=lambda t: (0, 0), shift=lambda t: 0, delay=0, drop=0):
    """Return pairs. `shift(t)` is added to the parallax; the right view is `delay` frames late."""

    def crop_view(view, time, dx=0, dy=0):
        x, y = pan(time)
        matrix = np.array([[1, 0, dx - x - 80], [0, 1, dy - y - 72]], float)
        return cv2.warpAffine(view, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)

    left, right = load_scene(name)
    return [
        (crop_view(left, t), crop_view(right, t - delay, shift(t), drop))
        for t in range(frame_count)
    ]


def sway(time):
    return 25 * np.sin(time / 4), 0


def pack(pairs, axis=1):
    return [np.concatenate(pair, axis) for pair in pairs]


def write_video(
    path,
    images,
    *,
    codec="libx264",
    pixel_format="yuv420p",
    color_range=1,
    times=None,
    configure=lambda stream: None,
    has_audio=False,
):
    options = {"movflags": "faststart"} if path.suffix in (".mp4", ".mov") else {}
    encoder_options = {"crf": "16", "preset": "ultrafast", "g": "12", "bf": "2"}
    if codec != "libx264":
        encoder_options = {"crf": "20", "deadline": "realtime", "cpu-used": "8"}
    with av.open(path, "w", options=options) as output:
        stream = output.add_stream(codec, FRAME_RATE, encoder_options)
        context = stream.cctx
        context.height, context.width = images[0].shape[:2]
        context.pix_fmt, context.color_range, context.thread_count = pixel_format, color_range, 1
        context.time_base = Fraction(1, 1200)
        configure(stream)
        audio = output.add_stream("aac", 8000, layout="mono") if has_audio else None
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame = frame.reformat(format=pixel_format, dst_color_range=color_range, threads=1)
            frame.time_base = context.time_base
            frame.pts = round(1200 * (index / FRAME_RATE if times is None else times[index]))
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
        if audio:
            tone = np.sin(np.arange(8000 * len(images) // FRAME_RATE, dtype=np.float32))[None]
            samples = av.AudioFrame.from_ndarray(tone / 4, "fltp", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            output.mux(audio.encode(samples) + audio.encode())
    return path
