"""The transformers back end. Importing these modules imports torch."""
