"""Detection of letterbox bars, pillarbox bars and replicated borders."""

from typing import NamedTuple

import numpy as np

_MAX_MEAN_DIFFERENCE, _MAX_DIFFERENCE = 1.0, 8  # grey levels, from the outermost line
_MAX_ASYMMETRY_FRACTION = 0.12  # of the side; a larger excess in one view is an obstruction
_BLOCK_LINE_COUNT = 16


class ContentBox(NamedTuple):
    """The part of a view that is not padding. `bottom` and `right` are exclusive."""

    top: int
    bottom: int
    left: int
    right: int

    def create_mask(self, shape: tuple[int, ...]) -> np.ndarray:
        """Return a mask of `shape` that is true inside the box."""
        mask = np.zeros(shape[:2], bool)
        mask[self.top : self.bottom, self.left : self.right] = True
        return mask


def find_content_boxes(left: np.ndarray, right: np.ndarray) -> tuple[ContentBox, ContentBox]:
    """Return the content box of each greyscale view."""
    height, width = left.shape
    counts = np.array(
        [
            [_count_padding_lines(lines) for lines in (view, view[::-1], view.T, view.T[::-1])]
            for view in (left, right)
        ]
    )
    common = counts.min(axis=0)
    max_excess = _MAX_ASYMMETRY_FRACTION * np.array([height, height, width, width])
    left_box, right_box = (
        ContentBox(top, height - bottom, start, width - end)
        for top, bottom, start, end in np.where(
            counts - common > max_excess, common, counts
        ).tolist()
    )
    return left_box, right_box


def _count_padding_lines(lines: np.ndarray) -> int:
    """Count the leading lines that repeat the first one; 0 if fewer than 3 or all of them do."""
    reference = lines[0].astype(np.int16)
    for start in range(0, len(lines), _BLOCK_LINE_COUNT):
        difference = np.abs(lines[start : start + _BLOCK_LINE_COUNT] - reference)
        differs = (difference.mean(axis=1) > _MAX_MEAN_DIFFERENCE) | (
            difference.max(axis=1) > _MAX_DIFFERENCE
        )
        if differs.any():
            count = start + int(differs.argmax())
            return count if count >= 3 else 0
    return 0
