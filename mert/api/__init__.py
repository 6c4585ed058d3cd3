"""The Python API: strings, arrays and data frames in, numbers out. It prints nothing, and threads may call it."""
