"""What frames mean: patches are applied to a message, which says what they changed."""
