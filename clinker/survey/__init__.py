"""Looking at files that no pipeline describes yet: what `clinker inspect` shows and `clinker init` writes."""
