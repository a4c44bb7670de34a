"""What a task is made of, one operator a file."""
