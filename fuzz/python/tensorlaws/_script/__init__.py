"""A finding as a script that needs only NumPy and the library under test."""
