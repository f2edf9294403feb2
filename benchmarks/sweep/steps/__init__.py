"""The features of the window. Each is a function of the `Driver`, and leaves the table as it found it."""
