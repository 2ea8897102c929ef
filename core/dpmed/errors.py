"""The one error that users are meant to see."""


class InputError(ValueError):
    """Data or settings that cannot be analysed.

    `text` names the cause, `field` the setting it belongs to, and `fix` what to do. The text may quote cells of the
    data, so it is shown and never logged.
    """

    def __init__(self, text: str, *, field: str | None = None, fix: str | None = None) -> None:
        super().__init__(f"{text} {fix}" if fix else text)
        self.text = text
        self.field = field
        self.fix = fix
