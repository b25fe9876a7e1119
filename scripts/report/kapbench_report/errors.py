"""The faults that a user can mend, with the exit statuses that kapbench gives them."""


class ReportError(Exception):
    exit_status: int


class InputError(ReportError):
    """Bad usage or input. Nothing was written."""

    exit_status = 2


class OutputError(ReportError):
    exit_status = 4
