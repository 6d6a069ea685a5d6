"""Errors, limits, image arrays, display geometry, plugins and progress logging."""
