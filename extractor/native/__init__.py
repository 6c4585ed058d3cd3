"""What the kernels are built from: buffers, hash tables, vectors, compiler hints and text scanning."""
