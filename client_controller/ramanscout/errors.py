"""Errors that are the user's to mend. Each message names the cause and the remedy."""


class RamanScoutError(Exception):
    """Base of the errors that the command line prints without a traceback."""


class InputError(RamanScoutError, ValueError):
    """A value, array, file or plan that cannot be used as given."""


class InstrumentError(RamanScoutError, RuntimeError):
    """The spectrometer, the DAQ or the link to them failed or refused."""
