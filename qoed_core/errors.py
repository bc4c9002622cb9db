"""The errors that a user can cause and mend."""

from collections.abc import Iterable


class QoedError(ValueError):
    """Input that cannot be used. The message names the cause and what would have been accepted."""


class UnknownName(QoedError):
    """A name that is none of the valid ones."""

    def __init__(self, kind: str, name: str, valid: Iterable[str]) -> None:
        self.kind, self.name, self.valid = kind, name, tuple(valid)
        super().__init__(f"Unknown {kind} {name!r}. Choose from: {', '.join(self.valid)}.")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.kind, self.name, self.valid)
