"""What is made from results for people to read: the report, its formats, and the exports."""
