"""Charts, pages and number formats. They show figures, and compute none. `honam.plots` is the public face."""
