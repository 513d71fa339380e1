"""Finding events by what posts say: reports of one kind, place and time are grouped, and their evidence weighed."""
