"""Statistical functionals, their influence functions, and what follows from those."""
