"""The kinds of member that the ensemble mixes. No one of them is best on all data."""

from dataclasses import dataclass

from honam.fit.default.basis import Shape


@dataclass(frozen=True)
class Family:
    name: str
    shape: Shape
    main_penalty: float
    """L2 on the main effects in the first round, in units of one row's loss."""
    interaction_penalty: float
    least_main_penalty: float = 0.0
    """Keeps main effects from overfitting while the interactions' penalty is still easing."""
    feature_focus: float = 1.0
    """How strongly the penalty moves from the features that have shown an effect onto the others."""
    unit_focus: float = 1.0
    """The same, among the hats of one feature, which lets a jump grow while the rest of the curve stays smooth."""
    channels: int = 16
    rate: float = 0.01
    patience: int = 6
    first_spread: float = 0.1
    """Of the interacting channels' random start."""


SMOOTH = Family(
    "smooth",
    Shape(finest=32, decay=0.8, interaction_decay=0.8),
    main_penalty=100,
    interaction_penalty=700,
    least_main_penalty=6,
    feature_focus=0.75,
    unit_focus=0,
    patience=8,
)
SHARP = Family(
    "sharp", Shape(finest=128, decay=0.5, interaction_decay=0.5), main_penalty=50, interaction_penalty=150, channels=32
)
SPIKY = Family(
    "spiky",
    Shape(finest=256, decay=0.0, interaction_decay=0.5),
    main_penalty=100,
    interaction_penalty=300,
    feature_focus=1.5,
    unit_focus=1.5,
    rate=0.02,
)
ADDITIVE = Family(
    "additive", Shape(finest=64, decay=0.7, interaction_decay=0.7), main_penalty=200, interaction_penalty=0
)

# An interaction whose features have no effect alone starts from a saddle, where any penalty holds it at zero.
BOLD = Family(
    "bold",
    Shape(finest=4, decay=0.5, interaction_decay=0.5),
    main_penalty=10,
    interaction_penalty=0,
    rate=0.02,
    patience=3,
    first_spread=0.5,
)

FAMILIES = (SMOOTH, SHARP, SPIKY, BOLD)
