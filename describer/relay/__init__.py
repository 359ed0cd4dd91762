"""The relay: passes Messages API calls on to a main model, with every image swapped for its description."""
