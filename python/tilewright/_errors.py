"""The exceptions, which are those of the C++ library."""


class Error(RuntimeError):
    """The base of what Tilewright raises. Its message is one line that names the cause."""

    __module__ = "tilewright"


class InputError(Error, ValueError):
    """An argument or a file is wrong, or the memory limit is too small. No output was touched."""

    __module__ = "tilewright"


class OutOfMemory(Error, MemoryError):
    """The device or the host had no room."""

    __module__ = "tilewright"
