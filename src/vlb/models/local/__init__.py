"""The transformers back end. Importing these modules, but for `startup`, imports torch."""
