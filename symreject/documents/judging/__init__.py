"""From the checker's verdicts on the forms of a step to its status."""
