"""What one solve can hand to the next."""

from typing import NamedTuple

from svmlib.arrays import Floats


class Start(NamedTuple):
    """Multipliers to begin from. With their ``outputs``, only those that change cost a row of K."""

    beta: Floats
    #: ``K @ beta``, if it is known.
    outputs: Floats | None = None
    #: A bound on the error of each output.
    doubt: Floats | float = 0.0

    def scaled(self, factor: float) -> "Start":
        if self.outputs is None:
            return Start(self.beta * factor)
        return Start(self.beta * factor, self.outputs * factor, self.doubt * factor)
