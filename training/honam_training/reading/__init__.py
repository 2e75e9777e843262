"""Reads files into frames of cells. Typing them is left to `honam.schema`."""
