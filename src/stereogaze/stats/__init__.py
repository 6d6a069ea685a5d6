"""Correlations, confidence intervals, hypothesis tests and splits."""
