"""What an exported Python file runs. `bundling` copies it, with whatever it uses, so it may need NumPy alone."""
