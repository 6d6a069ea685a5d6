import cv2
import numpy as np
import pytest
from video.clips import HEIGHT, WIDTH, create_shot, pack, sway, write_video

from stereogaze.comfort.assessment import assess_comfort
from stereogaze.comfort.video.assessment import assess_video_frames, assess_video_shots
from stereogaze.io.video.reading import StereoVideo


@pytest.fixture
def assess_pairs(tmp_path):
    return lambda pairs: assess_video_shots(write_video(tmp_path / "a.sbs.mp4", pack(pairs)))


def list_defects(shot):
    return [defect.name for defect in shot.defects]


def draw_text(pair, parallax_px, y=100, scale=1.4):
    return tuple(
        cv2.putText(view.copy(), "The End", (90 + dx, y), 0, scale, (255, 255, 255), 2)
        for view, dx in zip(pair, (0, parallax_px), strict=True)
    )


def test_each_fault_is_named_in_its_shot_only(assess_pairs, tmp_path):
    sources = [
        create_shot("coffee", 12, pan=lambda t: (12 * t - 70, 2 * t)),
        # In this crop, no surface is near the threshold of a detached object.
        [pair[::-1] for pair in create_shot("motorcycle", 8, pan=lambda t: (-70, 60))],
        create_shot("astronaut", 24, pan=sway, delay=2),
        create_shot("chelsea", 12, pan=sway),
        create_shot("chelsea", 8, pan=lambda t: sway(t + 12), shift=lambda t: -19),  # 2 degrees
    ]
    shots = assess_pairs([*pairs for pairs in sources])
    assert [shot.start_frame for shot in shots] == [0, 12, 20, 44, 56]
    for name, index in {"swapped_views": 1, "temporal_offset": 2, "depth_jump": 4}.items():
        assert [i for i, shot in enumerate(shots) if name in list_defects(shot)] == [index]
    assert shots[2].temporal_offset_frames == 2
    assert shots[4].depth_jump_deg == pytest.approx(-2.03, abs=0.1)
    assert shots[4].shift_px - shots[3].shift_px == pytest.approx(19, abs=4.7)  # 0.5 degrees
    video = StereoVideo(tmp_path / "a.sbs.mp4")
    frames = list(video.decode_frames())
    for index in (0, 1, 3, 4):
        views = video.convert_views(frames[shots[index].start_frame + 4])
        expected = assess_comfort(views.left, views.right)
        assert shots[index].near_percent == pytest.approx(expected.near_percent, abs=0.5)
        assert shots[index].far_percent == pytest.approx(expected.far_percent, abs=0.5)


@pytest.mark.parametrize("delay", [-3, 0, 1])
def test_offset_is_found_from_an_object_at_constant_velocity(assess_pairs, delay):
    patch, pairs = create_shot("astronaut", 1)[0][0][20:80, 100:160], create_shot("coffee", 20)
    for time, (left, right) in enumerate(pairs):
        for view, t, dx in ((left, time, 0), (right, time - delay, -6)):
            view[20 + 4 * t :, 60 + 6 * t + dx :][:60, :60] = patch
    (shot,) = assess_pairs(pairs)
    assert shot.temporal_offset_frames == delay


@pytest.mark.parametrize("delay", [-2, 2])
def test_offset_of_still_shots_is_found_from_their_cut(assess_pairs, delay):
    pairs = create_shot("coffee", 10) + create_shot("astronaut", 10)
    shots = assess_pairs([(pairs[t][0], pairs[np.clip(t - delay, 0, 19)][1]) for t in range(20)])
    assert [(s.start_frame, s.temporal_offset_frames) for s in shots] == [(0, 0), (10, delay)]


def test_fades_black_frames_flashes_and_titles_raise_no_alarm(assess_pairs):
    gains = np.clip(np.linspace(2, -0.5, 24), 0, 1)
    fade = [
        tuple((view * gain).astype(np.uint8) for view in pair)
        for pair, gain in zip(create_shot("coffee", 24), gains, strict=True)
    ]
    black, ending = (np.zeros((HEIGHT, WIDTH, 3), np.uint8),) * 2, fade[::-1] + fade[:6]
    ending[-4] = (np.full_like(black[0], 255),) * 2
    shots = assess_pairs(fade + [draw_text(black, -12)] * 8 + ending)
    assert [shot.content for shot in shots] == ["stereo", "blank", "title", "blank", "stereo"]
    assert {(shot.grade, shot.defects) for shot in shots} == {("comfortable", ())}


def test_depth_motion_is_the_speed_of_an_approach(assess_pairs):
    (shot,) = assess_pairs(create_shot("coffee", 12, shift=lambda t: 8 - 2 * t))
    assert shot.depth_motion_deg_per_s == pytest.approx(2 * 24 * 0.107, rel=0.1)
    assert "depth_motion" in list_defects(shot)


def test_subtitle_between_the_periodic_samples_is_found(assess_pairs):
    pairs = create_shot("coffee", 36)
    pairs[20:30] = [draw_text(pair, -40, 150, 1) for pair in pairs[20:30]]
    (shot,) = assess_pairs(pairs)
    assert "too_near" in list_defects(shot)
    assert 20 <= shot.worst_frame < 30


def test_shot_with_a_covered_view_is_not_comfortable(assess_pairs):
    pairs = create_shot("coffee", 24)
    pairs[8:] = [(left, np.zeros_like(left)) for left, _ in pairs[8:]]
    assert [shot.grade for shot in assess_pairs(pairs)] == ["undetermined"]


def test_parallax_is_steady_in_noise_and_follows_a_step_at_once(tmp_path):
    rng = np.random.default_rng(0)
    images = pack(create_shot("motorcycle", 16, shift=lambda t: -3 * (t >= 8)))
    images = [np.clip(rng.normal(image, 3), 0, 255).astype(np.uint8) for image in images]
    frames = list(assess_video_frames(write_video(tmp_path / "a.sbs.mp4", images)))
    parallax = np.array([(frame.near_px, frame.far_px) for frame in frames])
    parallax[8:] += 3
    assert np.ptp(parallax, axis=0).max() < 0.003 * WIDTH


def test_clear_sky_of_the_real_clip_does_not_set_its_range(shared):
    path = shared / "data/video/vr180-camera.mp4"
    (shot,) = assess_video_shots(path, start_s=3.45, end_s=3.55)
    assert shot.far_px == pytest.approx(21, abs=2)  # the buildings; the sky matched at 61 px
    assert {"vertical_offset", "rotation"} <= set(list_defects(shot))


@pytest.mark.parametrize("delay", [-2, 0, 2])
def test_offset_in_a_constant_pan_is_found_from_the_held_frames(assess_pairs, delay):
    pairs = create_shot("motorcycle", 20, pan=lambda t: (3 * t, 0))
    (shot,) = assess_pairs([(pairs[t][0], pairs[np.clip(t - delay, 0, 19)][1]) for t in range(20)])
    assert shot.temporal_offset_frames == delay
