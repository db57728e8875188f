"""The report page and the score table for the terminal."""
