"""One package a format: its options, its `reader` and its `writer`. The modules here are what they share."""
