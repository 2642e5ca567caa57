"""The calculus of statistical functionals: influence functions, and expectations under a given law."""
