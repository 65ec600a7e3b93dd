"""How long jobs tell their caller what is going on."""

import logging

log = logging.getLogger("overtone")


class Progress:
    """Receives the course of a job. This one ignores it; the command line draws a bar."""

    def begin(self, stage: str, steps: int | None = None) -> None:
        """A stage starts. It will advance by `steps` in all, if that is known."""

    def advance(self, steps: int = 1) -> None:
        """The current stage has come this much further."""


def spoken(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
