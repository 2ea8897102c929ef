"""Drawing the core's figures with pyqtgraph."""
