"""The supported codec identifiers and their display names."""

CODECS = {"jpeg": "JPEG", "jpeg2000": "JPEG 2000"}
