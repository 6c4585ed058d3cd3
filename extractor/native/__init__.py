"""What the kernels are built from: buffers, hash tables, vectors, compiler hints, text scanning and threads."""
