"""Opening and atomic writing, typed values, versioned JSON, the cache and child processes."""
