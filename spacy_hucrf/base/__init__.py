"""What every layer needs: errors, the file container, the console and progress."""
