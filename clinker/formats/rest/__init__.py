"""Sources that pull pages of JSON or XML over HTTP."""
