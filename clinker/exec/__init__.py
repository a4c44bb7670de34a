"""Running a plan: the coordinator, its workers, and what passes between them."""
