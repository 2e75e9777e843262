"""Neural Interaction Transparency: a sum of small networks, each of which sees a few features."""
