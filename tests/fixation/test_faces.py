import cv2
import numpy as np
import pytest
from skimage import data

from stereogaze.fixation.models.fitted.faces import CASCADE_FILE, SCALE_FACTOR, detect_faces

CLASSIFIER = cv2.CascadeClassifier(CASCADE_FILE)
PORTRAIT = cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2GRAY)


def detect_with_opencv(grey):
    boxes = CLASSIFIER.detectMultiScale(grey, scaleFactor=SCALE_FACTOR, minNeighbors=0)
    return sorted(map(tuple, np.reshape(boxes, (-1, 4)).tolist()))


@pytest.mark.parametrize("seed", range(30))
def test_detections_equal_opencv_at_any_size_contrast_and_border(seed):
    rng = np.random.default_rng(seed)
    scale, contrast = rng.uniform(0.2, 0.6), rng.uniform(0.25, 1)
    face = cv2.resize(PORTRAIT[60:180, 165:285], None, fx=scale, fy=scale)
    tiles = np.tile(face * contrast, (3, 4)).astype(np.uint8)
    grey = tiles[: -rng.integers(1, 12), : -rng.integers(1, 12)].copy()
    expected = detect_with_opencv(grey)
    assert expected
    assert detect_faces(grey) == expected


@pytest.mark.parametrize("shape", [(512, 512), (19, 300), (20, 20), (21, 512), (512, 20)])
def test_detections_equal_opencv_on_a_photograph_and_its_strips(shape):
    grey = PORTRAIT[: shape[0], : shape[1]].copy()
    assert detect_faces(grey) == detect_with_opencv(grey)
