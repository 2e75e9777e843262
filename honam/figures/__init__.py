"""How shapes are charted. `charts` has the rules, and `honam.plots` is the public face of this package."""
