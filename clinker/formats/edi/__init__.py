"""What X12, EDIFACT and HL7 share: segments, envelopes and positional columns."""
