"""The rules planner, which needs no model, and the planner that asks a chat model."""
