"""The installation check: known numbers, every format in and out, and the window."""
