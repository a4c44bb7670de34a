"""Output templates: a message as its guide shows it, with CXL in the holes. The planner compiles what these parse."""
