"""Converters of public data sets, one module per source."""
