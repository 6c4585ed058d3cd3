"""What a metric is, the formulas that several share, and a folder for each family of metrics."""
