"""File formats that contain both views of a stereo pair."""
