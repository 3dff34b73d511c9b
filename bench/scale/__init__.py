"""Large and awkward inputs. Needs Linux, and about 12 GB of memory unless shrunk."""
