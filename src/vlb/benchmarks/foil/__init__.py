"""FOIL (Shekhar et al., 2017): captions with one wrong word."""
