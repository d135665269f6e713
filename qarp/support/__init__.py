"""What every layer needs: errors, limits, files, progress, threads and compilation."""
