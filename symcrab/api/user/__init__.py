"""What the public verbs need for a user's own equations, where that differs from a model file."""
