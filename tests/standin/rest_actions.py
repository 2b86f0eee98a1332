"""Workflow runs, their jobs and logs."""

from collections.abc import Callable

from .call import Call
from .wire import Reply

# The method, the path below the repository, and the handler.
OPERATIONS: list[tuple[str, str, Callable[[Call], Reply]]] = []
