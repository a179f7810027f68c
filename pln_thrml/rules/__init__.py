"""PLN's rules: premises become an Ising chain, whose last spin is sampled."""
