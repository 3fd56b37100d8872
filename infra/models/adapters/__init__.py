"""What `training/` makes: our adapters, their thresholds, and graphs that hold no weights."""
