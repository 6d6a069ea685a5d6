"""Image quality: local BRISQUE scores, compression and per-patch distortion measures."""
