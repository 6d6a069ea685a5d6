"""The observer whose response is a readout of a pretrained vision transformer."""
