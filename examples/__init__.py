"""Installed as `symcrab._examples`, where `symcrab verify` finds those with published answers."""
