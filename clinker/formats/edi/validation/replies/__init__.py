"""Acknowledgements, with a module for each standard."""
