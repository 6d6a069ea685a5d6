"""A contact sheet: thumbnails of each pair's left view and disparity maps, in one image."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import matplotlib as mpl
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from stereogaze.core.image_arrays import convert_to_rgb

# Lengths are in pixels.
_CELL_WIDTH = 144
_CELL_HEIGHT = 96
_LINE_HEIGHT = 18
_ENTRY_HEIGHT = _LINE_HEIGHT + _CELL_HEIGHT
_HEADER_HEIGHT = 4 * _LINE_HEIGHT
_ENTRY_SPACING = 14
_PADDING = 2
_FONT_SIZE = 12
_MIN_SHEET_WIDTH = 820  # fits the header text
_MAX_SHEET_WIDTH = 1800

_LEGEND = "Brighter is nearer. A dark foreground on a bright background means swapped views."
_COLOR_BAR_LABEL = "Disparity, over the range above each pair"


class SheetEntry(NamedTuple):
    """A pair's id, its left view, and one disparity map per matcher."""

    pair_id: str
    left: np.ndarray
    maps: Sequence[np.ndarray]


def draw_contact_sheet(
    entries: Iterable[SheetEntry], entry_count: int, matchers: Sequence[str], note: str
) -> np.ndarray:
    """Return the sheet as an RGB image. `entries` is consumed one entry at a time."""
    font = ImageFont.truetype(Path(mpl.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), _FONT_SIZE)
    palette = mpl.colormaps["viridis_r"](np.arange(256), bytes=True)[:, :3]
    headings = ["Left view", *matchers]
    entry_width = len(headings) * _CELL_WIDTH + _ENTRY_SPACING
    column_count = min(entry_count, max(1, _MAX_SHEET_WIDTH // entry_width))
    width = max(column_count * entry_width, _MIN_SHEET_WIDTH)
    height = _HEADER_HEIGHT + math.ceil(entry_count / column_count) * _ENTRY_HEIGHT
    sheet = Image.new("RGB", (width, height), "white")
    draw = ImageDraw.Draw(sheet)
    draw.multiline_text((_PADDING, _PADDING), f"{_LEGEND}\n{note}", "black", font)
    bar_y = 2 * _LINE_HEIGHT
    sheet.paste(Image.fromarray(np.tile(palette, (_FONT_SIZE, 1, 1))), (_PADDING, bar_y + 1))
    draw.text((len(palette) + 4 * _PADDING, bar_y), _COLOR_BAR_LABEL, "black", font)
    for column in range(column_count):
        for cell_index, heading in enumerate(headings):
            x = _PADDING + column * entry_width + cell_index * _CELL_WIDTH
            draw.text((x, 3 * _LINE_HEIGHT), heading, "black", font)

    for index, entry in enumerate(entries):
        row, column = divmod(index, column_count)
        x, y = _PADDING + column * entry_width, _HEADER_HEIGHT + row * _ENTRY_HEIGHT
        thumbnails, (low, high) = _create_thumbnails(entry, palette)
        for cell_index, thumbnail in enumerate(thumbnails):
            position = x + cell_index * _CELL_WIDTH, y + _LINE_HEIGHT
            sheet.paste(Image.fromarray(thumbnail), position)
        short_id = " ".join(entry.pair_id.split())[: entry_width // _FONT_SIZE]
        draw.text((x, y + 3), f"{short_id}   {low:.0f} to {high:.0f} px", "black", font)
    return np.asarray(sheet)


def _create_thumbnails(
    entry: SheetEntry, palette: np.ndarray
) -> tuple[list[np.ndarray], tuple[float, float]]:
    """Return RGB thumbnails of the view and the maps, and the disparity range of their colors."""
    height, width = entry.left.shape[:2]
    scale = min((_CELL_WIDTH - _PADDING) / width, _CELL_HEIGHT / height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    thumbnails = [convert_to_rgb(cv2.resize(entry.left, size, interpolation=cv2.INTER_AREA))]
    maps = [cv2.resize(full, size, interpolation=cv2.INTER_NEAREST) for full in entry.maps]
    low, high = np.median([np.percentile(disparity, (3, 97)) for disparity in maps], axis=0)
    for disparity in maps:
        levels = np.clip((disparity - low) * 255 / max(high - low, 1), 0, 255)
        thumbnails.append(palette[levels.astype(int)])
    return thumbnails, (low, high)
