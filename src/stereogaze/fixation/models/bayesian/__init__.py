"""The MAP, ELM and nELM observers of Tu (2021)."""
