"""Vision-Language Bootstrapping: plan, generate, check and select variants."""
