import numpy as np
import pytest
import scipy.io
from PIL import Image

from stereogaze.core.errors import InputError
from stereogaze.datasets.eye_tracking.reader import read_recordings
from stereogaze.datasets.importers.cat2000 import import_cat2000
from stereogaze.datasets.importers.fixatons import import_fixatons
from stereogaze.datasets.importers.osie import import_osie


def write_image(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (100, 80)).save(path)


def read_imported(import_dataset, source, output_directory):
    settings = import_dataset(source, output_directory).settings
    path = output_directory / settings["fixation.people.fixations"]
    return read_recordings(path, settings["fixation.people.images"])


def test_osie_coordinates_become_zero_based(tmp_path):
    write_image(tmp_path / "data/stimuli/1001.jpg")
    subjects = [
        {"fix_x": [31.5, 51], "fix_y": [41, 61], "fix_duration": [200, 300]},
        {"fix_x": [], "fix_y": [], "fix_duration": []},
        {"fix_x": 11, "fix_y": 21, "fix_duration": 150},
    ]
    entries = [
        {"img": "1001.jpg", "subjects": subjects},
        {"img": "x.jpg", "subjects": subjects[:1]},
    ]
    scipy.io.savemat(tmp_path / "data/fixations.mat", {"fixations": entries})
    recordings = read_imported(import_osie, tmp_path, tmp_path / "out")
    assert recordings.paths == {"1001.jpg": [[(30.5, 40), (50, 60)], [(10, 20)]]}
    assert recordings.durations_ms == {"1001.jpg": [[200, 300], [150]]}
    assert import_osie(tmp_path, tmp_path / "out").summary.endswith("stimuli: 1.")
    scipy.io.savemat(tmp_path / "data/fixations.mat", {"fixations": [1, 2]})
    with pytest.raises(InputError, match="must have img"):
        import_osie(tmp_path, tmp_path / "out")


@pytest.mark.parametrize("first_line", ["", "50 40 0.0 0.2 \r\n"])
def test_fixatons_loses_only_starting_fixations(tmp_path, first_line):
    write_image(tmp_path / "SET/STIMULI/a.b.jpeg")
    directory = tmp_path / "SET/SCANPATHS/a.b"
    directory.mkdir(parents=True)
    (directory / ".DS_Store").write_bytes(b"\0")
    for index in range(6):
        (directory / f"p{index}").write_text(f"{first_line}{15 * index + 5} 30 0.3 0.55\n9 9 1 1\n")
    recordings = read_imported(import_fixatons, tmp_path, tmp_path / "out")
    assert recordings.paths == {"a.b.jpeg": [[(15 * i + 5, 30), (9, 9)] for i in range(6)]}
    assert recordings.durations_ms["a.b.jpeg"][0] == [250, None]
    assert recordings.starting_count == 0
    (directory / "p0").write_text("1 2 3")
    with pytest.raises(InputError, match="p0: expected x, y, start and end"):
        import_fixatons(tmp_path, tmp_path / "out")


def test_cat2000_has_no_observers_or_order(tmp_path):
    write_image(tmp_path / "trainSet/Stimuli/Noisy/001.jpg")
    write_image(tmp_path / "trainSet/Stimuli/Noisy/Output/001_SaliencyMap.jpg")
    path = tmp_path / "trainSet/FIXATIONLOCS/Noisy/001.mat"
    path.parent.mkdir(parents=True)
    locations = np.zeros((80, 100), np.uint8)
    locations[[10, 70], [90, 20]] = 1
    scipy.io.savemat(path, {"fixLocs": locations})
    recordings = read_imported(import_cat2000, tmp_path, tmp_path / "out")
    assert recordings.paths == {"Noisy/001.jpg": [[(20, 70), (90, 10)]]}
    assert (recordings.has_observers, recordings.has_order) == (False, False)
    scipy.io.savemat(path, {"fixLocs": locations.T})
    with pytest.raises(InputError, match=r"must have the shape \(80, 100\)"):
        import_cat2000(tmp_path, tmp_path / "out")


def test_osie_import_equals_the_reference_table(shared, tmp_path):
    directory = shared / "data/osie"
    expected = read_recordings(directory / "fixations.csv", directory / "stimuli")
    assert read_imported(import_osie, directory, tmp_path) == expected


def test_mit1003_import_drops_one_fixation_per_scanpath(shared, tmp_path):
    directory = shared / "data/mit1003"
    paths = list(directory.glob("SCANPATHS/*/*"))
    count = sum(len(path.read_text().splitlines()) - 1 for path in paths)
    assert f"{count:,} fixations on 335 images" in import_fixatons(directory, tmp_path).summary
