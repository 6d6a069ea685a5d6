import json
from types import SimpleNamespace

import av
import pandas as pd
import pytest
from PIL import Image
from video.clips import create_shot, pack, sway, write_video

from stereogaze.cli.main import main
from stereogaze.comfort.displays import DISPLAYS
from stereogaze.comfort.video import correction
from stereogaze.comfort.video.assessment import assess_video_shots


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    pairs = create_shot("coffee", 6) + create_shot("astronaut", 6, shift=lambda t: -30)
    return write_video(tmp_path_factory.mktemp("video") / "a.sbs.mp4", pack(pairs), has_audio=True)


@pytest.fixture
def run_score(capsys):
    def run(*arguments, status=0):
        assert main(["score", *map(str, arguments)]) == status
        output = capsys.readouterr()
        return json.loads(output.out)[0] if "--json" in arguments else output

    return run


def read_audio(path):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(audio=0) if packet.size]


def test_table_lists_the_worst_shot_first(run_score, clip, tmp_path):
    frames_path = tmp_path / "frames.csv"
    options = "--fail-on", "uncomfortable", "--frames", frames_path, "--plot", tmp_path
    text = run_score(clip, *options, status=1).out
    assert text.index("00:00:00.250  00:00:00.500  uncomfortable") < text.index("00:00:00.000")
    frames = pd.read_csv(frames_path)
    assert frames.shot.tolist() == [0] * 6 + [1] * 6
    assert frames.outside_percent.tolist() == pytest.approx([0] * 6 + [100] * 6, abs=1)
    assert Image.open(tmp_path / "a.sbs.comfort.png").width > 1000


def test_json_of_a_range_has_model_scores(run_score, clip, tmp_path, monkeypatch):
    model = SimpleNamespace(
        **dict.fromkeys(("name", "labels", "rated", "label_note"), "model"),
        higher_is_better=True,
        display=DISPLAYS["television"],
        score=lambda left, right, display: float(left.mean()),
    )
    monkeypatch.setattr("stereogaze.cli.score_options.load_model", lambda path, trust: model)
    options = "--start", "0.125", "--end", "0:00.45", "--frames", tmp_path / "f.parquet"
    report = run_score(clip, "--json", "--model", "m.json", *options)
    assert (report["frame_count"], report["grade"]) == (8, "uncomfortable")
    assert [(s["start_frame"], s["end_frame"]) for s in report["shots"]] == [(3, 6), (6, 11)]
    expected = [create_shot(name, 1)[0][0].mean() for name in ("coffee", "astronaut")]
    assert [shot["model_score"] for shot in report["shots"]] == pytest.approx(expected, abs=3)
    assert pd.read_parquet(tmp_path / "f.parquet").frame.tolist() == list(range(3, 11))


def test_directory_of_videos_and_photographs_has_one_csv_header(run_score, tmp_path):
    pairs = create_shot("coffee", 2)
    for index, side in enumerate(("left", "right")):
        write_video(tmp_path / f"a_{side}.mkv", [pair[index] for pair in pairs])
    Image.fromarray(pack(pairs)[0]).save(tmp_path / "b.sbs.png")
    header, *rows = (line.split(",") for line in run_score(tmp_path, "--csv").out.splitlines())
    layouts = [dict(zip(header, row, strict=True))["layout"] for row in rows]
    assert layouts == ["two files", "side-by-side"]


def test_truncated_video_is_scored_up_to_the_damage(run_score, tmp_path):
    path = write_video(tmp_path / "a.sbs.mkv", pack(create_shot("coffee", 36)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    report = run_score(path, "--json", "--fix", tmp_path / "out", status=1)
    assert (report["frame_count"], report["fixed"]) == (12, None)
    assert "truncated or damaged at frame 12" in report["damage"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--start", "2", "--end", "1"), "--end must be after --start"),
        (("--frames", "frames.txt"), "must end in .csv or .parquet"),
        (("--fix", "out", "--fix-format", "anaglyph"), "keeps a video's format"),
    ],
)
def test_invalid_options_are_rejected(run_score, clip, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    assert message in run_score(clip, *options, status=1).err


def test_fix_removes_each_fault_and_keeps_the_audio(run_score, tmp_path):
    pairs = [pair[::-1] for pair in create_shot("motorcycle", 6, pan=lambda t: (0, 60))]
    pairs += create_shot("astronaut", 18, pan=sway, delay=-2)
    pairs += create_shot("coffee", 6, shift=lambda t: -30, drop=6)
    path = write_video(tmp_path / "a.sbs.mp4", pack(pairs), has_audio=True)
    report = run_score(path, "--json", "--fix", tmp_path / "out")
    for step in ("0: views exchanged", "1: right view retimed by +2", "2: aligned, shifted"):
        assert step in report["fixed_note"]
    (fixed_path,) = (tmp_path / "out").iterdir()
    assert report["fixed"] == str(fixed_path)
    assert read_audio(fixed_path) == read_audio(path)
    shots = assess_video_shots(fixed_path.rename(tmp_path / "undeclared.mp4"))
    assert [shot.end_frame for shot in shots] == [6, 24, 30]
    assert {defect.name for shot in shots for defect in shot.defects} <= {"window_violation"}


def test_fix_reverts_a_shift_that_makes_a_shot_worse(run_score, tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.sbs.mp4", pack(create_shot("coffee", 3)))
    monkeypatch.setattr(correction, "plan_shifts", lambda _, __, locked: [0 if locked else -40])
    report = run_score(path, "--json", "--fix", tmp_path / "out")
    assert "would change the grade from comfortable to uncomfortable" in report["fixed_note"]
    assert not list((tmp_path / "out").iterdir())


def test_rejected_video_keeps_an_existing_frame_table(run_score, tmp_path):
    (tmp_path / "frames.csv").write_text("kept")
    output = run_score(tmp_path / "missing.mp4", "--frames", tmp_path / "frames.csv", status=1)
    assert "not a readable video" in output.err
    assert (tmp_path / "frames.csv").read_text() == "kept"
