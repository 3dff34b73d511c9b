import threading

class ThreadState(threading.local):
    worker: object
    arena: object

this_thread: ThreadState
