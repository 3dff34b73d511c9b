"""Lets Ctrl-C, or an error on another thread, stop a long kernel."""

from cpython.exc cimport PyErr_CheckSignals

import threading

this_thread = threading.local()


cdef int poll_interrupt() except -1 nogil:
    with gil:
        PyErr_CheckSignals()
        # Signals reach only the main thread, which then dismisses its helpers.
        if hasattr(this_thread, "helper") and this_thread.helper.stopped:
            raise InterruptedError("The call that this thread worked for has ended.")
    return 0
