"""Python functions in CXL: their types, how they reach a worker, and the checks around each call."""
