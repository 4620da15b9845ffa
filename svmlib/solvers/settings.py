"""What a caller can ask of the kernel solver."""

from collections.abc import Callable
from dataclasses import dataclass, replace

#: Up to this many multipliers are a single block, which needs no cache and no float32.
SMALL = 320
#: Below this many multipliers, the exact finish is worth its time, unless the fit is a trial.
MODEST = 900
#: Up to this many can still be a single block in float32, if their entries are dear.
LARGEST_WHOLE = 1400


@dataclass
class Settings:
    tol: float = 1e-3
    max_iter: int = -1
    shrinking: bool = True
    room: float = 200 * 2**20  # bytes
    method: str = "auto"  # or "smo", or "interior-point"
    #: Whether to go on from ``tol`` to the optimum itself, where that is cheap.
    polish: bool = True
    #: Whether the model will only be scored on a fold. Then float32 may have the last word, where
    #: its rounding is far below ``tol``.
    trial: bool = False
    #: Told the remaining violation after each round.
    report: Callable[[float], None] | None = None

    @property
    def most_steps(self) -> int:
        return min(int(self.max_iter), 2**62) if self.max_iter >= 0 else 2**62

    def after(self, steps: float) -> "Settings":
        """For a solve that goes on from so many ``steps``, which count towards ``max_iter``."""
        return replace(self, max_iter=self.most_steps - int(steps)) if self.max_iter >= 0 else self
