"""Turns an uploaded file into the pictures that a provider can read, and their texts into one description."""

from describer.media.files import fit, inspect, split, thumbnail
from describer.media.pool import shutdown
from describer.media.selection import Selection
from describer.media.values import FileInfo, Layout, Limits, Picture

__all__ = ["FileInfo", "Layout", "Limits", "Picture", "Selection", "fit", "inspect", "shutdown", "split", "thumbnail"]
