"""Methods that move given vectors towards a lexicon. A new one is a `Refiner`, and its name in `REFINERS`."""
