"""What stops a canary by itself."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class CanaryLimits:
    """How much worse than the champion a challenger may be, on the same decisions. Chance alone passes none.

    Attributes:
        max_ratio_drop: The most that any protected group's ratio of favourable rates may fall. 1 allows any fall.
        max_loss_rise: The most that the loss on outcomes may rise, as a share of the champion's.
        max_approval_change: The most that the approval rate may move, either way. 1 allows any move.
    """

    max_ratio_drop: float = 0.1
    max_loss_rise: float = 0.1
    max_approval_change: float = 0.3

    def in_words(self) -> str:
        """As what follows "It stops if"."""
        causes = []
        if self.max_ratio_drop < 1:
            causes.append(f"a protected group's ratio of favourable rates falls by over {self.max_ratio_drop:g}")
        if self.max_approval_change < 1:
            causes.append(f"the favourable rate moves by over {100 * self.max_approval_change:g} points")
        causes.append(f"the loss on outcomes rises by over {100 * self.max_loss_rise:g}%")
        return ", or ".join(causes) + (". No fall in a group's ratio stops it" if self.max_ratio_drop == 1 else "")
