"""Guides: their model, and reading the HIPAA ones and a user's own."""
