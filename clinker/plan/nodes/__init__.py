"""How each kind of node becomes operations, one node a file."""
