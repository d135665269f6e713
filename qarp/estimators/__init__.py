"""The scikit-learn estimators, their files and their exports."""
