"""What a solver needs from the workers that it trains with."""

from .signals import Request


class Team:
    """The team of a solver that trains alone. `parallel.NCCL` overrides it for several workers."""

    def before_last_backward(self) -> None:
        """Says that the next backward completes the iteration's gradients."""

    def agree(self, loss: float, request: Request) -> tuple[float, Request]:
        """Averages the workers' gradients. Returns their mean loss, and the requests of them all."""
        return loss, request

    def gather(self, data: bytes) -> list[bytes]:
        """Returns the data that each worker gave, in the order of their ranks."""
        return [data]
