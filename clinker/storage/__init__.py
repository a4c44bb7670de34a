"""Finding, opening and publishing files."""
