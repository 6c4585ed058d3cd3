"""The data that every reader gives, and the one join of its keys to the references."""
