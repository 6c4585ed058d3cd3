"""One parser for each format. Each returns a Table, but for the compiled one of n-best lists."""
