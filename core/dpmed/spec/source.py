"""How the analysis table is read and built from the user's files."""

from dpmed.spec.base import Settings


class Source(Settings):
    pass
