"""The pages on which norm sets are made, checked and chosen."""
