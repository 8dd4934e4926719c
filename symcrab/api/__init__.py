"""The public verbs, which join the stages. Import them from `symcrab` itself."""
