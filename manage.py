#!/usr/bin/env python3
"""The `cvh-gateway` command, for use in a checkout."""

from gateway.cli import main

if __name__ == "__main__":
    main()
