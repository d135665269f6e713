"""The paper's protocol as other libraries run it best."""
