"""The script that Claude Code runs, as `python -I -S launch.py hook` or `... mcp serve`.

It runs at every prompt, so an event with no image ends here, before `site` or even `json` is imported.
"""

import sys

if __name__ == "__main__":
    # Finds this very copy of the package, also in a user's own site-packages, which -I leaves out.
    sys.path.append(__file__[: -len("/cvh_client/launch.py")])
    from cvh_client.__main__ import main

    sys.exit(main())
