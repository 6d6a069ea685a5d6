"""The comfort assessment of stereo video."""
