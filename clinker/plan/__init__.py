"""Configuration in, plan out."""
