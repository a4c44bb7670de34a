"""Checking X12, EDIFACT, HL7 and SWIFT against their standards and guides, and acknowledging them."""
