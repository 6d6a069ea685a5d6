"""Reading and writing stereo video."""
