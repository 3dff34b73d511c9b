# Only other kernels call this module.

import threading

this_thread: threading.local
