"""Results for people: figures, tables and significance."""
