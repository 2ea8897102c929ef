"""Pieces that every panel shares."""
