"""What `kapbench report` runs: the package beside this file, with whichever Python the user has.

An old Python must be able to parse this file, to say that it is too old.
"""

import sys


def refuse(cause: str) -> int:
    sys.stderr.write(
        f"kapbench: error: {cause}\n"
        "A report needs Python 3.10, matplotlib 3.6 and Jinja2 3.0, or later ones. Install them with one of\n"
        "  apt-get install python3-matplotlib python3-jinja2\n"
        "  python3 -m pip install matplotlib jinja2\n"
        "or set KAPBENCH_PYTHON to an interpreter that has them.\n"
    )
    return 2


def launch() -> int:
    if sys.version_info < (3, 10):  # noqa: UP036
        return refuse(f"{sys.executable} is Python {sys.version.split()[0]}")
    try:
        import jinja2  # noqa: F401
        import matplotlib
    except ImportError as error:
        return refuse(f"{sys.executable} cannot draw: {error}")
    if tuple(map(int, matplotlib.__version__.split(".")[:2])) < (3, 6):
        return refuse(f"{sys.executable} has matplotlib {matplotlib.__version__}")

    from kapbench_report.cli import main

    return main(program="kapbench")


sys.exit(launch())
