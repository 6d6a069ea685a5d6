"""Progress bars for long loops."""

import threading
from collections.abc import Iterable

from tqdm import tqdm

_DELAY_S = 2.0


class _ProgressBar(tqdm):
    # tqdm's defaults start a monitor thread and a multiprocessing lock in every job.
    monitor_interval = 0
    _lock = threading.RLock()


def track_progress[T](
    items: Iterable[T], description: str, *, total: int | None = None
) -> Iterable[T]:
    """Yield `items`, and after 2 s show progress and the remaining time on standard error."""
    return _ProgressBar(items, description, total, leave=False, delay=_DELAY_S, mininterval=1.0)
