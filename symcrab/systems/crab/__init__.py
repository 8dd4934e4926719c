"""The spider crab Maja brachydactyla."""
