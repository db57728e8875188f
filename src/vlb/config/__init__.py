"""Typed settings. The JSON schema and docs/config.md are generated from them."""
