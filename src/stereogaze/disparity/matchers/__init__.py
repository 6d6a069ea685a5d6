"""The built-in stereo matchers."""
