class ModelError(Exception):
    """Something the user can put right. The message is a sentence that says how."""


class Cancelled(Exception):
    """The monitor asked for the work to stop. Calling again carries on from where it was."""
