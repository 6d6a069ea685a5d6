"""Coarse-to-fine semi-global matching."""
