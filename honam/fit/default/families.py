"""The hyperparameter sets (families) that the default recipe blends. No one of them is best on all data."""

from dataclasses import dataclass

from honam.fit.default.basis import BasisConfig


@dataclass(frozen=True)
class Family:
    """The hyperparameters of one bag."""

    name: str
    basis: BasisConfig
    main_penalty: float
    """L2 on the main effects in the first round, in units of one row's loss."""
    interaction_penalty: float
    min_main_penalty: float = 0.0
    """Keeps main effects from overfitting while the interactions' penalty is still decaying."""
    feature_adaptivity: float = 1.0
    """How strongly the penalty moves from the features that have shown an effect onto the others."""
    unit_adaptivity: float = 1.0
    """The same, among the hats of one feature, which lets a jump grow while the rest of the curve stays smooth."""
    channels: int = 16
    learning_rate: float = 0.01
    patience: int = 6
    init_scale: float = 0.1
    """The scale of the interacting channels' random initial values."""


SMOOTH = Family(
    "smooth",
    BasisConfig(max_resolution=32, decay=0.8, interaction_decay=0.8),
    main_penalty=100,
    interaction_penalty=700,
    min_main_penalty=6,
    feature_adaptivity=0.75,
    unit_adaptivity=0,
    patience=8,
)
SHARP = Family(
    "sharp",
    BasisConfig(max_resolution=128, decay=0.5, interaction_decay=0.5),
    main_penalty=50,
    interaction_penalty=150,
    channels=32,
)
SPIKY = Family(
    "spiky",
    BasisConfig(max_resolution=256, decay=0.0, interaction_decay=0.5),
    main_penalty=100,
    interaction_penalty=300,
    feature_adaptivity=1.5,
    unit_adaptivity=1.5,
    learning_rate=0.02,
)
ADDITIVE = Family(
    "additive",
    BasisConfig(max_resolution=64, decay=0.7, interaction_decay=0.7),
    main_penalty=200,
    interaction_penalty=0,
)

# An interaction whose features have no effect alone starts from a saddle, where any penalty holds it at zero.
BOLD = Family(
    "bold",
    BasisConfig(max_resolution=4, decay=0.5, interaction_decay=0.5),
    main_penalty=10,
    interaction_penalty=0,
    learning_rate=0.02,
    patience=3,
    init_scale=0.5,
)

FAMILIES = (SMOOTH, SHARP, SPIKY, BOLD)
