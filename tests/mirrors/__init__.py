"""Several stores that act as one, on real servers."""
