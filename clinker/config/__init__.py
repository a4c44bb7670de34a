"""Pipeline files: YAML with positions, short forms, and the typed model."""
