"""Telling the user of an error."""

import sys

from dpmed.wording import shown


def complain(text: object) -> None:
    print(f"dpmed: {shown(text)}", file=sys.stderr)
