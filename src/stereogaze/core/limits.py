"""Input size limits, which are checked before processing starts."""

MAX_PIXELS = 120_000_000
"""Maximum pixel count of an image."""

MAX_DISPARITY = 4096
"""Maximum absolute value of a search range's bounds, in pixels."""

MAX_PAIRS = 20_000
"""Maximum row count of a manifest."""

MAX_FIXATIONS = 2_000_000
"""Maximum row count of a fixation file."""

MAX_RATINGS = 2_000_000
"""Maximum row count of a sheet of raw ratings."""
