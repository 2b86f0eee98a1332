"""A stateful stand-in for GitHub Enterprise Server on loopback, with real git repositories behind it."""

from .github import GitHub
from .model import Comment, Pull
from .repo import Repo
from .wire import Request

__all__ = ["Comment", "GitHub", "Pull", "Repo", "Request"]
