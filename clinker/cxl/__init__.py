"""CXL, the expression language, compiled to Python source."""
