"""Metrics that compare a model with human fixations."""
