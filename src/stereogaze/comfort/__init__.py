"""Comfort assessment and correction of stereo images on a given display."""
