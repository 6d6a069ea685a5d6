"""Rated stereo pairs, scenes with ground-truth disparity, and eye-tracking data."""
