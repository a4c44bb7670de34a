"""What JSON and XML share: records that nest, and the flat rows with dotted names that stand for them."""
