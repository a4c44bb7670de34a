"""A document-aware ETL engine. What this module exports is the whole public API; everything else is private."""

__version__ = "0.1.0"
