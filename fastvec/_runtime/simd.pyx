"""Chooses the vector instructions that every kernel uses."""

cdef int path_count
cdef const Path* paths = usable_paths(&path_count)
vector = &paths[path_count - 1]


def path_names():
    """The paths that this processor can run. The last is the default."""
    return [paths[i].name.decode("ascii") for i in range(path_count)]


def use_path(name):
    """Force a path, for tests and benchmarks. No result depends on it."""
    global vector
    vector = &paths[<int>path_names().index(name)]
