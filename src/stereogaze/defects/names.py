"""The names of the asymmetry measurements. Planning imports this module, so it imports nothing."""

ASYMMETRY_NAMES = (
    "vertical_offset_percent",
    "rotation_deg",
    "scale_mismatch_percent",
    "luminance_mismatch_stops",
    "color_cast_stops",
    "sharpness_mismatch_px",
    "obstruction_percent",
    "window_violation_percent",
    "unmatched_detail_percent",
)
