"""Class models: posteriors, decision regions, ROC curves, and the rates and risk of a rule."""
