"""What a cell means. These modules need NumPy alone, since exported models carry a copy of them."""
