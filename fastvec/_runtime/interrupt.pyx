"""Lets Ctrl-C, or an error on another thread, stop a long kernel."""

from cpython.exc cimport PyErr_CheckSignals

import threading


class ThreadState(threading.local):
    """What a thread pool tells the kernels that run on one of its threads."""

    worker = None  # None on a thread of the user's.
    arena = None


this_thread = ThreadState()


cdef int poll_interrupt() except -1 nogil:
    with gil:
        PyErr_CheckSignals()
        # Signals reach only the main thread, which then stops its workers.
        worker = this_thread.worker
        if worker is not None and worker.stopped:
            raise InterruptedError("The call that this thread worked for has ended.")
    return 0
