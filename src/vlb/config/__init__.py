"""Typed settings. The JSON schema and docs/reference/config.md are generated from them."""
