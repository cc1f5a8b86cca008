"""Single columns: the role that each has, and its values as the core takes them."""
