"""Notices that a model's attributes have been assigned, at far less cost than a `__setattr__`."""

cimport cython


@cython.final
cdef class Snapshot:
    """The objects that a model has under some `names`, and in its `__dict__` under `own_names`."""

    cdef tuple names, values, own_names, own_values

    def __init__(self, model, tuple names not None, tuple own_names not None):
        own = model.__dict__
        self.names, self.values = names, tuple([getattr(model, name, None) for name in names])
        self.own_names, self.own_values = own_names, tuple([own.get(name) for name in own_names])

    def holds(self, model):
        """Whether the model has the very same objects now."""
        cdef dict own = model.__dict__
        cdef Py_ssize_t i
        for i in range(len(self.names)):
            if getattr(model, self.names[i], None) is not self.values[i]:
                return False
        for i in range(len(self.own_names)):
            if own.get(self.own_names[i]) is not self.own_values[i]:
                return False
        return True
