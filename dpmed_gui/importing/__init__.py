"""The import preview and the builder. Once accepted, each has a `path`, a `table` and the spec's `changes`."""

from dpmed_gui.importing.build_dialog import BuildDialog
from dpmed_gui.importing.import_dialog import ImportDialog

__all__ = ["BuildDialog", "ImportDialog"]
