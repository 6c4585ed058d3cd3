"""One module a command. Each parses its options, calls the library and prints."""
