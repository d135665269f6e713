"""What noise and shots cost a model, and what wins it back."""
