"""Whether the extension may stop its work on Ctrl-C, before Python's own handler has run."""

# signal.getsignal takes microseconds to find that a handler is no member of an enum, and this runs for every batch.
from _signal import SIGINT, default_int_handler, getsignal  # type: ignore[import-not-found]
from threading import get_ident, main_thread


def ctrl_c_raises_here() -> bool:
    return getsignal(SIGINT) is default_int_handler and get_ident() == main_thread().ident
