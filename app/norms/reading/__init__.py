"""Reading files of scores, and published tables, as people save them."""
