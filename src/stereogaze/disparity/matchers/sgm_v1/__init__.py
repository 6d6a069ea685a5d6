"""The `sgm` algorithm on which model files of version 1 were trained.

The `nss` features depend on a map's sub-pixel noise, so these maps must not change.
"""
