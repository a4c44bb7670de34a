"""ANSI ASC X12."""
