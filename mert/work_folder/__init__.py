"""The loop over a decoder program, with its state in a work folder as Moses keeps it."""
