"""Times the kernels beside PyTorch and NumPy. Run it through scripts/measure/speed."""
