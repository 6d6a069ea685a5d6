"""Support vector regression, its cross-validation, and model files."""
