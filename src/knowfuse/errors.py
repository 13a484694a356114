class InputError(ValueError):
    """A problem that is the user's to fix. The command line prints it as one line and exits with status 2."""
