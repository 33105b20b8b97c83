"""The error object that both of OpenAI's APIs use."""

from __future__ import annotations

from typing import Any

from dsse._encoding.problems import Problem


def error_object(problem: Problem) -> dict[str, Any]:
    error = {"message": problem.message, "type": problem.type, "param": None, "code": problem.code}
    if problem.kind == "too_long":  # some clients shorten their context at this code, and others at these words
        error["code"] = "context_length_exceeded"
        error["message"] = f"This model's maximum context length is exceeded: {problem.message}"
    return error
