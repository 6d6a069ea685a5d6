"""Configuration, fingerprints, batching and the job runtime that both studies share."""
