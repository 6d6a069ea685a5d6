"""Saliency and scanpath models."""
