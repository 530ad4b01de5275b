"""The `chaosrtl` command: one file for each, and each a thin call into the Python API."""
