"""Real scores: empirical ROC curves, fitted thresholds, the scikit-learn estimator and the experiment."""
