def reference(x):
    return x.relu()
