"""What is known of other tables: the stored scores, and how they are made."""
