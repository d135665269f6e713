"""Many circuits or settings side by side: sweeps, noise studies, and judging the recommender."""
