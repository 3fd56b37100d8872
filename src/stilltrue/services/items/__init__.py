"""Memories as the items of a key-value store, such as LangGraph's."""
