"""What the output formats share."""
