"""The exceptions, and which one each status of the library becomes."""

import errno


class Error(Exception):
    """The base of every error about data or I/O.

    Attributes:
        code: A stable name: "argument", "io", "not_parquet", "corrupt", "unsupported", "value",
            "limit", "memory", "cancelled" or "key".
    """

    code: str


class ArgumentError(Error, ValueError):
    """An option is out of range or does not fit the file, such as an unknown column."""

    code = "argument"


class ReadError(Error, OSError):
    """The source could not be read."""


class NotFoundError(ReadError, FileNotFoundError):
    """The path does not exist."""


class DeniedError(ReadError, PermissionError):
    """The path may not be read."""


class WriteError(Error, OSError):
    """The destination could not be written."""


class NoFolderError(WriteError, FileNotFoundError):
    """The destination's folder does not exist."""


class WriteDeniedError(WriteError, PermissionError):
    """The destination may not be written."""


class IsAFolderError(WriteError, IsADirectoryError):
    """The destination is a folder."""


class NotAFolderError(WriteError, NotADirectoryError):
    """A part of the destination's path is not a folder."""


class ClosedPipeError(WriteError, BrokenPipeError):
    """Nothing reads the destination any more."""


class DataError(Error, ValueError):
    """The file is not Parquet, is damaged, or a value does not fit the type that it is read or written as."""


class UnsupportedError(Error):
    """The file is valid Parquet that this build cannot read."""


class MissingPackageError(UnsupportedError, ImportError):
    """A URL needs fsspec, or the package for its protocol."""

    code = "unsupported"


class EncryptionError(Error):
    """A key or an AAD prefix is missing or does not fit, or `keys` raised the exception that is the cause."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""


_BY_CODE: dict[str, type[Error]] = {
    "argument": ArgumentError,
    "io": ReadError,
    "not_parquet": DataError,
    "corrupt": DataError,
    "value": DataError,
    "unsupported": UnsupportedError,
    "memory": OutOfMemoryError,
    "key": EncryptionError,
}
_BY_ERRNO: dict[int, type[Error]] = {errno.ENOENT: NotFoundError, errno.EACCES: DeniedError}
_WRITING_BY_ERRNO: dict[int, type[Error]] = {
    errno.ENOENT: NoFolderError,
    errno.EACCES: WriteDeniedError,
    errno.EPERM: WriteDeniedError,
    errno.EISDIR: IsAFolderError,
    errno.ENOTDIR: NotAFolderError,
    errno.EPIPE: ClosedPipeError,
}


def from_status(code: str, message: str, os_error: int, cause: BaseException | None) -> BaseException:
    """The exception for a failed call. `cause` is what a file object or `keys` raised during it."""
    if code == "io" and isinstance(cause, ReadError):
        return cause  # A store's, which says more.
    return _make(_BY_ERRNO.get(os_error, _BY_CODE.get(code, Error)), code, message, os_error, cause)


def from_write_status(code: str, message: str, os_error: int, cause: BaseException | None) -> BaseException:
    """The same for a call of the writer."""
    if code != "io":
        return from_status(code, message, os_error, cause)
    if isinstance(cause, WriteError):
        return cause
    if cause is not None:
        message = f"file object: cannot write: {cause!r}"
        os_error = (cause.errno if isinstance(cause, OSError) else None) or 0
    return _make(_WRITING_BY_ERRNO.get(os_error, WriteError), code, message, os_error, cause)


def _make(kind: type[Error], code: str, message: str, os_error: int, cause: BaseException | None) -> BaseException:
    if cause is not None and not isinstance(cause, Exception):
        return cause  # KeyboardInterrupt and SystemExit must not be caught as bad data.
    error = kind(message)
    error.code = code
    if isinstance(error, OSError):
        error.errno = os_error or None
    if cause is not None:
        error.__cause__ = cause
    return error
