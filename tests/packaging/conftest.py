"""The recipe is a folder of scripts and no package, since `packaging` is the name of a library."""

import sys
from pathlib import Path

RECIPE = Path(__file__).parents[2] / "packaging"
sys.path += [str(RECIPE), str(RECIPE / "windows")]
