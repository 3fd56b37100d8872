"""Which memories answer a question, and in what order. Pure: the models are handed in."""
