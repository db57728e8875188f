"""Image editors: they add an object, remove one, or paint a border."""
