class Refusal(ValueError):
    """The specification refuses the request. Its `name` and `code` are stable."""

    __module__ = "tensorlaws"

    def __init__(self, message: str, name: str, code: int) -> None:
        # Pass all three, so that the exception survives pickling.
        super().__init__(message, name, code)
        self.name = name
        self.code = code

    def __str__(self) -> str:
        return str(self.args[0])
