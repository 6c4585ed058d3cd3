"""What is measured: from a user's words to an Objective, and from that to a metric."""
