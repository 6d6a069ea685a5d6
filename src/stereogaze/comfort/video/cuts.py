"""Cut detection: a discontinuity of the image or its depth, relative to the adjacent frames."""

import statistics
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from stereogaze.comfort.video.motion import Motion
from stereogaze.comfort.video.tracking import TrackedFrame

_CONTEXT_FRAME_COUNT = 3  # on each side
_MAX_CONTINUITY_RATIO, _MIN_REFERENCE_CONTINUITY = 0.45, 0.2
_MAX_CORRELATION = 0.9
_MAX_UNTEXTURED_CORRELATION = 0.5
_MIN_DEPTH_CHANGE, _MIN_DEPTH_CHANGE_RATIO = 0.01, 4


class MarkedFrame(NamedTuple):
    """A frame, whether it starts a shot, and whether the right view's image has a cut at it."""

    tracked: TrackedFrame
    starts_shot: bool
    has_right_cut: bool


def mark_cuts(frames: Iterable[TrackedFrame]) -> Iterator[MarkedFrame]:
    """Mark the cuts of the left view. A run of blank frames is a shot, unless it is a flash."""
    is_blank_shot, shot_length = None, 0
    for before, frame, after in _generate_contexts(frames):
        has_right_cut = False
        if frame.motions is None:
            is_flash = any(other.motions for other in after[:2])
            starts_shot = is_blank_shot is None or not (is_blank_shot or is_flash)
        else:
            context = [other.motions for other in (*before, *after) if other.motions]
            has_left_cut, has_right_cut = (
                _is_image_cut(motion, [motions[side] for motions in context])
                for side, motion in enumerate(frame.motions)
            )
            has_depth_cut = shot_length >= _CONTEXT_FRAME_COUNT and frame.depth_change > max(
                _MIN_DEPTH_CHANGE,
                *(_MIN_DEPTH_CHANGE_RATIO * other.depth_change for other in (*before, *after[:2])),
            )
            starts_shot = is_blank_shot is not False or has_left_cut or has_depth_cut
        if starts_shot:
            is_blank_shot, shot_length = frame.motions is None, 0
        shot_length += 1
        yield MarkedFrame(frame, starts_shot, has_right_cut)


def _is_image_cut(motion: Motion, context: Sequence[Motion]) -> bool:
    if not context or motion.correlation > _MAX_CORRELATION:
        return False
    reference = statistics.median_high(other.continuity for other in context)
    if reference >= _MIN_REFERENCE_CONTINUITY:
        return motion.continuity < _MAX_CONTINUITY_RATIO * reference
    # Too little texture can be tracked, so compare the whole images.
    reference = statistics.median_high(other.correlation for other in context)
    return motion.correlation < _MAX_UNTEXTURED_CORRELATION and reference > _MAX_CORRELATION


def _generate_contexts[T](items: Iterable[T]) -> Iterator[tuple[list[T], T, list[T]]]:
    """Yield each item between its predecessors and successors."""
    before: deque[T] = deque(maxlen=_CONTEXT_FRAME_COUNT)
    pending: deque[T] = deque()

    def pop_context() -> tuple[list[T], T, list[T]]:
        context = list(before), pending.popleft(), list(pending)
        before.append(context[1])
        return context

    for item in items:
        pending.append(item)
        if len(pending) > _CONTEXT_FRAME_COUNT:
            yield pop_context()
    while pending:
        yield pop_context()
