"""Wiring: settings, URLs, processes and the `cvh-gateway` command."""
