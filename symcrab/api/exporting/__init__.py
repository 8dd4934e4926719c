"""From equations to the description that the writers of C, NumPy and MATLAB take, and from that to files."""
