"""Users' lists, references and outputs, in every format that we take."""
