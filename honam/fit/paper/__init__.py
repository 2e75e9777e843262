"""The paper's recipe, for HONAM and for the two CrossNet models that it is compared with."""
