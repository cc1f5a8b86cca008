"""tercet inside other libraries. Each module imports its own, and the core imports none of them."""
