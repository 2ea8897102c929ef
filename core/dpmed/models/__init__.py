"""The samplers, each filling the one posterior shape."""
