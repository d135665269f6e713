"""What is known of IBM's service without submitting: both the `ibm` kind and its rehearsals use it."""
