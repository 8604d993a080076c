"""What a solver needs from the workers that it trains with."""

from .signals import Request


class Team:
    """This one is a solver on its own. `parallel.NCCL` is the team of several."""

    def before_last_backward(self) -> None:
        """The next backward completes the iteration's gradients."""

    def agree(self, loss: float, request: Request) -> tuple[float, Request]:
        """Average the gradients and the loss, and pool the requests."""
        return loss, request

    def gather(self, data: bytes) -> list[bytes]:
        """Every worker's, by rank."""
        return [data]
