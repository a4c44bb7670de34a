"""Adapters for schedulers."""
