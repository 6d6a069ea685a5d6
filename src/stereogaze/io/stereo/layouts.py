"""Frame-packing layouts and projections, and the declarations that select a layout."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stereogaze.core.errors import InputError

PLANAR, EQUIRECTANGULAR_180, EQUIRECTANGULAR_360 = PROJECTIONS = (
    "planar",
    "equirectangular-180",
    "equirectangular-360",
)


class Layout(NamedTuple):
    """The arrangement of two views in one image."""

    stacked: bool  # one view is above the other
    right_first: bool
    anamorphic: bool  # each view has half resolution along the split axis

    @property
    def pixel_aspect(self) -> tuple[int, int]:
        """The displayed (width, height) of one stored pixel."""
        scale = 2 if self.anamorphic else 1
        return (1, scale) if self.stacked else (scale, 1)


class LayoutDeclaration(NamedTuple):
    """What one part of a file states about its layout. None marks an unstated property."""

    origin: str  # for messages, as in "the JPS header"
    stacked: bool | None = None
    right_first: bool | None = None
    anamorphic: bool | None = None


LAYOUTS = {
    "side-by-side": Layout(False, False, False),
    "cross-eyed": Layout(False, True, False),
    "top-bottom": Layout(True, False, False),
    "bottom-top": Layout(True, True, False),
    "half-width": Layout(False, False, True),
    "half-width-cross-eyed": Layout(False, True, True),
    "half-height": Layout(True, False, True),
    "half-height-bottom-top": Layout(True, True, True),
}

_PROPERTY_DESCRIPTIONS = {
    "stacked": ("side by side", "one view above the other"),
    "right_first": ("left view first", "right view first"),
    "anamorphic": ("full resolution", "half resolution"),
}
# Each word's (stacked, right_first, anamorphic).
_LAYOUT_WORDS: dict[str, tuple[bool, bool | None, bool | None]] = {
    **dict.fromkeys(("side-by-side", "sidebyside", "sbs"), (False, None, None)),
    **dict.fromkeys(("left-right", "sbsl"), (False, False, None)),
    **dict.fromkeys(("right-left", "sbsr", "crossview"), (False, True, None)),
    **dict.fromkeys(("cross-eyed", "crosseyed", "cross-eye", "crosseye"), (False, True, None)),
    **dict.fromkeys(("top-bottom", "topbottom", "top-and-bottom"), (True, None, None)),
    **dict.fromkeys(("over-under", "overunder", "tab", "ou", "tb"), (True, None, None)),
    **dict.fromkeys(("bottom-top", "under-over"), (True, True, None)),
    "half-width": (False, None, True),
    "half-height": (True, None, True),
}
# In a file name these are layout words only with a qualifier, as in `half-ou` or `3d-tab`.
_AMBIGUOUS_WORDS = ("tab", "ou", "tb")
_ORDER_WORDS = {"lr": False, "parallel": False, "rl": True, "cross": True}
_LAYOUT_PATTERN = re.compile(
    r"(?<![a-z])(?P<prefix>(?:half|full|3d)-?|h-?(?=sbs|tab|ou|tb)|f-?(?=sbs|tab))?"
    rf"(?P<word>{'|'.join(sorted(_LAYOUT_WORDS, key=len, reverse=True))})"
    r"(?:-(?P<suffix>half|full)(?!-(?:width|height)))?"
    rf"(?:-?(?P<order>{'|'.join(_ORDER_WORDS)}))?(?![a-z])"
)


def parse_layout(text: str) -> str:
    """Resolve a layout name or synonym to its key in `LAYOUTS`."""
    name = _normalize_name(str(text))
    if name in LAYOUTS:
        return name
    if name in _ORDER_WORDS:
        name = f"sbs-{name}"
    match = _LAYOUT_PATTERN.fullmatch(name)
    layout = resolve_layout(_parse_match(match), f"layout {text!r}") if match else None
    if layout is None:
        raise InputError(f"unknown layout {text!r}; choose from {', '.join(LAYOUTS)}")
    return layout


def parse_filename_declarations(path: str | Path) -> list[LayoutDeclaration]:
    """Parse the layout words of a file name, as in `pond.left-right.jpg` or `pond_HSBS_RL.jpg`.

    `rl`, `lr`, `cross` and `parallel` count only directly after a layout word. Words after
    `.fixed.` supersede those before it, which describe the source of a corrected copy.
    """
    stem = Path(path).stem
    return _parse_words(stem.rpartition(".fixed.")[2]) or _parse_words(stem)


def _parse_words(text: str) -> list[LayoutDeclaration]:
    return [
        *_parse_match(match)
        for match in _LAYOUT_PATTERN.finditer(_normalize_name(text))
        if match["word"] not in _AMBIGUOUS_WORDS or match[0] != match["word"]
    ]


def resolve_layout(
    declarations: Sequence[LayoutDeclaration], subject: object, *, is_cross_eyed: bool = False
) -> str | None:
    """Combine `declarations` into a key of `LAYOUTS`, or return None if there are none.

    Unstated properties default to side by side, full resolution and left view first; with
    `is_cross_eyed`, side-by-side views default to right view first. A conflict raises
    `InputError`, whose message starts with `subject`.
    """
    if not declarations:
        return None
    if conflict := find_conflict(declarations):
        raise InputError(
            f"{subject} has conflicting layout declarations: {conflict}; "
            "pass the file with --layout to select one"
        )
    _, stacked, right_first, anamorphic = zip(*declarations, strict=True)
    is_right_first = is_cross_eyed and False not in right_first and not any(stacked)
    return get_layout_name(
        Layout(any(stacked), is_right_first or any(right_first), any(anamorphic))
    )


def find_conflict(declarations: Sequence[LayoutDeclaration]) -> str | None:
    """Describe the first property on which two of `declarations` disagree."""
    for name, descriptions in _PROPERTY_DESCRIPTIONS.items():
        origins = {getattr(declaration, name): declaration.origin for declaration in declarations}
        if False in origins and True in origins:
            return (
                f"{origins[False]} states {descriptions[0]}, "
                f"but {origins[True]} states {descriptions[1]}"
            )
    return None


def get_layout_name(layout: Layout) -> str:
    """Return the key of `layout` in `LAYOUTS`."""
    return next(name for name, candidate in LAYOUTS.items() if candidate == layout)


def _parse_match(match: re.Match[str]) -> list[LayoutDeclaration]:
    """Return the declarations of a layout word and of its qualifiers."""
    declarations = [
        LayoutDeclaration(f"{match['word']!r} in the name", *_LAYOUT_WORDS[match["word"]])
    ]
    for qualifier in filter(None, match.group("prefix", "suffix")):
        if not qualifier.startswith("3d"):
            origin = f"{qualifier.rstrip('-')!r} in the name"
            declarations.append(LayoutDeclaration(origin, anamorphic=qualifier.startswith("h")))
    if order := match["order"]:
        declarations.append(LayoutDeclaration(f"{order!r} in the name", None, _ORDER_WORDS[order]))
    return declarations


def _normalize_name(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower())
