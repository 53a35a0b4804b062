"""Models with scikit-learn's interface: column names, labels and files around `nnlab.models`."""
