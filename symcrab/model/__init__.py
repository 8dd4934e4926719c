"""What a mechanism is: frozen, validated data."""
