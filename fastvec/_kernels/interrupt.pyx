"""Lets Ctrl-C, or an error on another thread, stop a long kernel."""

from cpython.exc cimport PyErr_CheckSignals

from threading import current_thread


cdef int poll_interrupt() except -1 nogil:
    with gil:
        PyErr_CheckSignals()
        # Signals reach only the main thread, which then dismisses its helpers.
        if getattr(current_thread(), "dismissed", False):
            raise InterruptedError("The call that this thread worked for has ended.")
    return 0
