"""Takes the screenshots in this folder, of the simulated examples.

xvfb-run -s "-screen 0 1280x820x24" python docs/images/make.py
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageQt
from PySide6.QtCore import QEventLoop, QTimer

from dpmed_gui import workers
from dpmed_gui.app import launch
from dpmed_gui.widgets.theme import theme
from dpmed_gui.workers import kernel_cache

QUIET_MS = 400


def settle() -> None:
    for _ in range(2):
        while True:
            loop = QEventLoop()
            QTimer.singleShot(QUIET_MS, loop.quit)
            loop.exec()
            if workers.idle():
                break


def main() -> None:
    _app, window = launch()
    theme.apply("light")
    window.resize(1280, 820)

    def shoot(step: str, name: str = "") -> None:
        window.show_step(step)
        settle()
        picture = (
            ImageQt.fromqimage(window.grab().toImage())
            .convert("RGB")
            .quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
        )
        picture.save(Path(__file__).with_name(f"{name or step.lower().replace(' ', '')}.png"), optimize=True)

    window.files.open_example()
    settle()
    window.workspace.edit(seed=1, better="higher", units={"days_monitored": "days"})
    shoot("Data")
    window.run()
    settle()
    shoot("Effects")
    theme.apply("dark")
    shoot("Assumption 5")
    theme.apply("light")
    window.workspace.edit(confounding=0.15)
    shoot("Sensitivity")
    window.saving.mark_saved(window.workspace.revision)
    window.files.open_example("heart_failure")
    settle()
    window.workspace.edit(seed=1, horizon=540)
    window.run()
    settle()
    shoot("Effects", "horizon")
    kernel_cache.stop_filling()


if __name__ == "__main__":
    with TemporaryDirectory() as os.environ["DPMED_STATE"]:
        main()
