"""What a kind of experiment implements, and the jobs that kinds share."""
