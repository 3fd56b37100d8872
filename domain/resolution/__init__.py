"""Resolution: which standing memory, if any, a fact in free text is about. Pure; the models are passed in."""
