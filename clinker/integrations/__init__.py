"""Adapters for the tools that call clinker."""
