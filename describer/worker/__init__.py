"""Everything that happens to a description between being queued and being finished."""
