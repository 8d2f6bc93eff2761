"""Traces a PyTorch reference into the engine's programs. Importing its modules needs PyTorch."""
