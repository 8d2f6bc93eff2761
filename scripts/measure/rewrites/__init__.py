"""Small compilers of PyTorch functions, each with one faulty rewrite."""
