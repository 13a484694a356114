"""Methods that move given vectors towards a lexicon. Each is a `Refiner`, named in `REFINERS` and in the options."""
