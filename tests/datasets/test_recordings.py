import contextlib
import dataclasses
import random

import numpy as np
import pytest
from PIL import Image

from stereogaze.core.errors import InputError
from stereogaze.datasets.eye_tracking.options import RecordingOptions
from stereogaze.datasets.eye_tracking.reader import read_recordings
from stereogaze.io.csv_output import format_csv
from stereogaze.study.fixation.recording_config import RecordingConfig

HEADER = "image,observer,order,x,y\n"
ROWS = ["a/1.png,007,2,30.5,40", "a/1.png,007,10,50,60", "a/1.png,7,1,1,2", "2.png,NA,1,5,6"]
PATHS = {"2.png": [[(5, 6)]], "a/1.png": [[(30.5, 40), (50, 60)], [(1, 2)]]}
STIMULI = [f"s{index}.png" for index in range(6)]
COLUMNS = ["image", "observer", "order", "x", "y", "duration_ms"]
EYELINK_COLUMNS = [
    *("image", "RECORDING_SESSION_LABEL", "CURRENT_FIX_INDEX"),
    *("CURRENT_FIX_X", "CURRENT_FIX_Y", "CURRENT_FIX_DURATION"),
]
TOBII_COLUMNS = [
    *("Presented Media name", "Participant name", "Eye movement type index"),
    *("Fixation point X", "Fixation point Y", "Gaze event duration", "Eye movement type"),
]


@pytest.fixture(scope="module")
def image_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("stimuli")
    (directory / "a").mkdir()
    for name in [*PATHS, "twin.png", "twin.jpg"]:
        Image.new("L", (100, 80)).save(directory / name)
    for name in STIMULI:
        Image.new("L", (800, 600)).save(directory / name)
    return directory


@pytest.fixture
def read_text(tmp_path, image_directory):
    def read_text(text, **settings):
        (tmp_path / "f.csv").write_text(text, "utf-8")
        options = RecordingConfig.parse_mapping(settings).create_options()
        return read_recordings(tmp_path / "f.csv", image_directory, options)

    return read_text


@pytest.fixture
def expected(read_text):
    return read_text(format_csv(COLUMNS, create_rows()))


def create_rows(transform=lambda x, y: (x, y), start=None):
    """Return centre-biased fixations on STIMULI, each scanpath preceded by one near `start`."""
    rng, start_rng, rows = np.random.default_rng(0), np.random.default_rng(1), []
    for observer in "abcdefgh":
        for image in STIMULI:
            points = (rng.beta(2.5, 2.5, (10, 2)) * (800, 600)).round().tolist()
            durations = rng.integers(100, 500, 10).tolist()
            if start:
                rows.append([image, observer, 0, *transform(*start_rng.normal(start, 8)), 200])
            for order, (point, duration) in enumerate(zip(points, durations, strict=True), 1):
                rows.append([image, observer, order, *transform(*point), duration])
    return rows


def assert_same_fixations(actual, expected):
    assert actual.observers == expected.observers
    for name, scanpaths in expected.paths.items():
        np.testing.assert_allclose(actual.paths[name], scanpaths, atol=1e-5)
        np.testing.assert_allclose(actual.durations_ms[name], expected.durations_ms[name])


def test_config_defaults_equal_the_reader_defaults():
    assert RecordingConfig().create_options() == RecordingOptions()


def test_row_order_does_not_matter(read_text):
    recordings = read_text(HEADER + "\n".join(ROWS))
    assert recordings == read_text(HEADER + "\n".join(ROWS[::-1]))
    assert (recordings.paths, recordings.outside_count) == (PATHS, 0)
    assert recordings.observers == {"2.png": ["NA"], "a/1.png": ["007", "7"]}
    assert recordings.durations_ms is None


def test_european_spreadsheet_gives_the_same_fixations(read_text):
    rows = (row.replace(",", ";").replace("30.5", "30,5").replace("/", "\\") for row in ROWS)
    text = "\ufeffStudy 1\n\nImage;Observer;Order; X;Y\n" + "\n".join(rows)
    assert read_text(text).paths == PATHS


def test_outside_fixations_are_dropped_and_counted(read_text):
    recordings = read_text(HEADER + "\n".join(f"2.png,a,{n},{n},5" for n in range(-1, 20)))
    assert recordings.paths == {"2.png": [[(n, 5) for n in range(20)]]}
    assert recordings.outside_count == 1


@pytest.mark.parametrize("position", ["0,0", "0.0,-0", ".,5", "5,", "NaN,NA"])
def test_tracking_loss_is_dropped_and_counted(read_text, position):
    recordings = read_text(HEADER + "\n".join([*ROWS, f"a/1.png,007,3,{position}"]))
    assert (recordings.paths, recordings.missing_count, recordings.outside_count) == (PATHS, 1, 0)


@pytest.mark.parametrize("name", ["a/1", "A\\1.PNG", "C:\\study\\a\\1.png", "./a/1.png"])
def test_image_names_resolve_to_files(read_text, name):
    assert read_text(HEADER + "\n".join(ROWS).replace("a/1.png", name, 1)).paths == PATHS


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*ROWS, ROWS[0]], "row 6: observer 007 has a second fixation 2"),
        ([*ROWS, "3.png,1,1,5,5"], "row 6: the image '3.png' does not exist"),
        ([*ROWS, "twin,1,1,5,5"], "may be twin.jpg or twin.png"),
        (["sharp/2.png,1,1,5,5", "blurred/2.png,2,1,5,5"], "would both be"),
        ([*ROWS, "2.png,1,1,500,5"], "1 of 5 fixations lie outside"),
        ([*ROWS, "2.png,,1,5,5"], "row 6: observer is empty"),
        ([*ROWS, ",1,1,5,5"], "row 6: image is empty"),
        ([*ROWS, "2.png,1,,5,5"], "row 6: order is missing"),
        (["2.png,1,1,0.5,0.25"], "between 0 and 1"),
        (["2.png,1,1,0.5,0.25", "2.png,1,2,1.01,0.5"], "between 0 and 1"),
        (["2.png,1,1,left,5"], "not a number"),
        (["2.png,1,1,nan,5"], "no fixation has a position"),
    ],
)
def test_invalid_rows_are_refused(read_text, rows, message):
    with pytest.raises(InputError, match=message):
        read_text(HEADER + "\n".join(rows))


@pytest.mark.parametrize(
    ("transform", "settings", "message"),
    [
        (lambda x, y: (x / 790, y / 600), None, "units: fraction"),
        (lambda x, y: (x / 800, y / 600), {"units": "fraction"}, "units: fraction"),
        (lambda x, y: (x / 8, y / 6), {"units": "percent"}, "units: percent"),
        (lambda x, y: (x - 400, 300 - y), {"origin": "centre"}, "origin"),
        (lambda x, y: (x, 600 - y), {"origin": "bottom_left"}, None),
        (lambda x, y: (x + 112, y + 84), {"screen_px": [1024, 768]}, "1024 x 768 screen"),
        (lambda x, y: (x + 560, y + 240), {"screen_px": [1920, 1080]}, "1920 x 1080 screen"),
        (
            lambda x, y: (1.8 * x + 240, 1.8 * y),
            {"screen_px": [1920, 1080], "placement": "fit"},
            r"\[1920, 1080\] and placement: fit",
        ),
        (
            lambda x, y: (2.4 * x, 1.8 * y),
            {"screen_px": [1920, 1080], "placement": "stretch"},
            "outside",
        ),
        (lambda x, y: (x / 2 + 700, y / 2 + 10), {"placement": [700, 10, 400, 300]}, "outside"),
        (
            lambda x, y: ((x + 112) / 1024, (y + 84) / 768),
            {"screen_px": [1024, 768], "units": "fraction"},
            "between 0 and 1",
        ),
    ],
)
def test_other_frames_stop_unless_configured(read_text, expected, transform, settings, message):
    text = format_csv(COLUMNS, create_rows(transform))
    if settings:
        assert_same_fixations(read_text(text, **settings), expected)
    if message:
        with pytest.raises(InputError, match=message):
            read_text(text)


def test_screen_coordinates_stop_when_clipped_to_the_image(read_text):
    rows = [r for r in create_rows(lambda x, y: (x + 112, y + 84)) if r[3] < 800 and r[4] < 600]
    with pytest.raises(InputError, match="off centre"):
        read_text(format_csv(COLUMNS, rows))
    assert read_text(format_csv(COLUMNS, rows), verified=True).outside_count == 0


def test_wrong_screen_stops(read_text):
    with pytest.raises(InputError, match="unset screen_px"):
        read_text(format_csv(COLUMNS, create_rows()), screen_px=[1024, 768])


def test_starting_fixations_are_detected(read_text, expected):
    text = format_csv(COLUMNS, create_rows(start=(400, 300)))
    assert expected.starting_count == 0
    assert read_text(text) == dataclasses.replace(expected, starting_count=48)
    assert len(read_text(text, starting_fixation="keep").paths["s0.png"][0]) == 11
    text = format_csv(COLUMNS, create_rows(start=(100, 300)))
    assert read_text(text).starting_count == 0
    assert read_text(text, starting_fixation="drop").paths == expected.paths


def test_eyelink_report(read_text, expected):
    rows = create_rows(lambda x, y: (x + 112, y + 84), start=(-50, 300))
    text = format_csv(EYELINK_COLUMNS, rows).replace(",", "\t")
    recordings = read_text(text, screen_px=[1024, 768])
    assert recordings == dataclasses.replace(expected, starting_count=48)
    with pytest.raises(InputError, match=r"no screen is set.*1024 x 768"):
        read_text(text)
    assert read_text(format_csv(EYELINK_COLUMNS, create_rows())) == expected  # full screen


def test_eyelink_trials_separate_repeated_viewings(read_text):
    rows = [
        ["2.png", "p1", 1, 30, 40, 200, 1],
        ["2.png", "p1", 1, 50, 60, ".", 2],
        ["2.png", "p1", ".", ".", ".", ".", 3],
        ["cross.png", "p1", 1, 50, 40, 200, 4],
    ]
    text = format_csv([*EYELINK_COLUMNS, "TRIAL_INDEX"], rows)
    recordings = read_text(text, screen_px=[100, 80], ignore_images=["cross*"])
    assert recordings.paths == {"2.png": [[(30, 40)], [(50, 60)]]}
    assert recordings.durations_ms == {"2.png": [[200], [None]]}


def test_x_is_the_position_only_in_a_converted_table(read_text, expected):
    rows = [[*row, 50, 60] for row in create_rows()]
    assert read_text(format_csv([*EYELINK_COLUMNS, "x", "y"], rows)) == expected
    assert read_text(format_csv([*COLUMNS, "CURRENT_FIX_X", "CURRENT_FIX_Y"], rows)) == expected


def create_tobii_rows(transform, extra_cells):
    rows = []
    for index, (image, observer, _, *values) in enumerate(create_rows(transform, (400, 300))):
        rows += [[image, observer, index, *values, "Fixation", *extra_cells]] * 3
        rows.append([image, observer, index, "", "", 30, "Saccade", *extra_cells])
        rows.append(["", observer, index, *values, "Fixation", *[""] * len(extra_cells)])
    return rows


def test_tobii_pro_lab_export(read_text, expected):
    text = format_csv(TOBII_COLUMNS, create_tobii_rows(lambda x, y: (x + 560, y + 240), []))
    assert read_text(text, screen_px=[1920, 1080]) == dataclasses.replace(
        expected, starting_count=48
    )
    header = [
        *TOBII_COLUMNS,
        *(f"Presented Media position {axis} [DACS px]" for axis in "XY"),
        *("Presented Media width [px]", "Presented Media height [px]"),
    ]
    rows = create_tobii_rows(lambda x, y: (1.8 * x + 240, 1.8 * y), [240, 0, 1440, 1080])
    assert_same_fixations(read_text(format_csv(header, rows)), expected)


def test_tobii_studio_export(read_text, expected):
    header = [
        *("MediaName", "ParticipantName", "FixationIndex", "FixationPointX (MCSpx)"),
        *("FixationPointY (MCSpx)", "GazeEventDuration", "GazeEventType", "MediaWidth"),
        "MediaHeight",
    ]
    rows = create_tobii_rows(lambda x, y: (2 * x, 2 * y), [1600, 1200])
    assert_same_fixations(read_text(format_csv(header, rows)), expected)


def test_tobii_recording_that_repeats_an_image(read_text):
    images = ["2.png", "2.png", "a/1.png", "2.png"]
    rows = [[image, "p", n, 10 * n, 40, 200, "Fixation"] for n, image in enumerate(images, 1)]
    recordings = read_text(format_csv(TOBII_COLUMNS, rows), screen_px=[100, 80])
    assert recordings.paths["2.png"] == [[(10, 40), (20, 40)], [(40, 40)]]


def test_column_mapping_overrides_standard_headers(read_text, expected):
    rows = [[*row[:5], row[5] / 1000, "other"] for row in create_rows()]
    text = format_csv(["file", "who", "n", "gaze x", "gaze y", "seconds", "x"], rows)
    headers = ["file", "who", "n", "gaze x", "gaze y", "seconds"]
    columns = dict(zip([*COLUMNS[:5], "duration"], headers, strict=True))
    assert_same_fixations(read_text(text, columns=columns), expected)
    with pytest.raises(InputError, match="no column observer; expected the header 'whom'"):
        read_text(text, columns=columns | {"observer": "whom"})
    with pytest.raises(InputError, match=r"no column x.*columns\.x"):
        read_text("file,a,b\n2.png,1,2")


def test_sample_rows_are_merged(read_text, expected):
    rows = create_rows()
    jittered = [[*row[:3], row[3] + offset, *row[4:]] for row in rows for offset in (-1, 0, 1)]
    assert read_text(format_csv(COLUMNS, jittered), rows="samples") == expected
    timestamped = [[*row[:2], 3 * row[2] + n, *row[3:]] for row in rows for n in range(3)]
    assert read_text(format_csv(COLUMNS, timestamped), rows="samples") == expected
    for samples in (jittered, timestamped):
        with pytest.raises(InputError, match="rows: samples"):
            read_text(format_csv(COLUMNS, samples))


def test_fixations_without_observers_or_order(read_text):
    pooled = read_text("image,x,y\n2.png,50,60\n2.png,30,40\n2.png,30,40")
    assert pooled.paths == {"2.png": [[(30, 40), (30, 40), (50, 60)]]}
    assert (pooled.has_observers, pooled.has_order) == (False, False)
    assert read_text("image,order,x,y\n2.png,1,50,60\n2.png,1,30,40\n2.png,2,30,40") == pooled
    unordered = read_text("image,observer,x,y\n2.png,b,50,60\n2.png,a,30,40")
    assert unordered.paths == {"2.png": [[(30, 40)], [(50, 60)]]}
    assert (unordered.has_observers, unordered.has_order) == (True, False)


def test_corrupted_cells_give_fixations_or_an_input_error(read_text):
    rng, valid_count = random.Random(0), 0
    values = ["", ".", "0", "-1", "1e308", "-1e308", "1e-320", "x", "/", "..", "2.png", "a" * 300]
    for _ in range(200):
        header = rng.choice([COLUMNS, EYELINK_COLUMNS, TOBII_COLUMNS])
        rows = [
            ["2.png", n // 2, n, 30 + 4 * n, 40, 200, "Fixation"][: len(header)] for n in range(12)
        ]
        for _ in range(3):
            rng.choice(rows)[rng.randrange(len(header))] = rng.choice(values)
        with contextlib.suppress(InputError):
            recordings = read_text(format_csv(header, rows), screen_px=[100, 80])
            points = [point for scanpath in recordings.paths["2.png"] for point in scanpath]
            assert all(0 <= x <= 100 and 0 <= y <= 80 for x, y in points)
            valid_count += 1
    assert 0 < valid_count < 200


@pytest.mark.parametrize(
    ("name", "screen_px"),
    [
        ("eyelink.txt", (1024, 768)),
        ("eyelink_utf16.xls", (1024, 768)),
        ("tobii.tsv", (1920, 1080)),
        ("screen_coordinates.csv", (1024, 768)),
        ("no_extension.csv", None),
    ],
)
def test_osie_in_other_formats(shared, name, screen_px):
    directory, stimuli = shared / "cases/eye_tracking", shared / "data/osie/stimuli"
    reference = read_recordings(directory / "reference.csv", stimuli)
    recordings = read_recordings(directory / name, stimuli, RecordingOptions(screen_px=screen_px))
    assert (recordings.paths, recordings.durations_ms) == (reference.paths, reference.durations_ms)
    if screen_px:
        with pytest.raises(InputError, match="{} x {} screen".format(*screen_px)):
            read_recordings(directory / name, stimuli)
