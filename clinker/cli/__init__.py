"""The `clinker` command."""
