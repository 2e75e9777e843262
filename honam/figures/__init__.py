"""How shapes are drawn. `honam.plots` is the public face of this package."""
