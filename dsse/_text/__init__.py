"""The visible text: what becomes of citation markers, and where the tool calls are."""
