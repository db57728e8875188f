"""Reply parsers, metrics and statistics. Nothing here needs a model or an image."""
