"""A study: its file, its design, its plans and its stored answers."""
