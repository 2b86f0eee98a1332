"""The REST operations that the stand-in serves, named as in GitHub's OpenAPI description."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import unquote

from . import rest_actions, rest_apps, rest_commits, rest_issues, rest_pulls, rest_releases, rest_repos
from .call import Call
from .wire import Reply

REPO = "/repos/{owner}/{repo}"
CONVERSION = "POST /app-manifests/{code}/conversions"  # takes no sign-in, so manifest.py serves it


def _parameter_pattern(match: re.Match[str]) -> str:
    name = match[1]
    text = ".*[^/]" if name == "branch" else "[0-9]+" if name.endswith(("_id", "_number")) else "[^/]+"
    return f"(?P<{name}>{text})"


@dataclass
class Route:
    method: str
    template: str
    handler: Callable[[Call], Reply]
    takes_jwt: bool = False  # an App's, and no token
    pattern: re.Pattern[str] = field(init=False)

    def __post_init__(self) -> None:
        self.pattern = re.compile(re.sub(r"\{(\w+)\}", _parameter_pattern, self.template))

    @property
    def name(self) -> str:
        return f"{self.method} {self.template}"


# The first match wins, which matters because a branch name may hold slashes.
ROUTES = [
    Route("GET", "/user", rest_repos.get_user),
    Route("GET", "/user/repos", rest_repos.list_own_repos),
    Route("GET", "/orgs/{org}/repos", rest_repos.list_org_repos),
    Route("GET", "/orgs/{org}/installation", rest_apps.get_owner_installation, takes_jwt=True),
    Route("GET", "/users/{username}/installation", rest_apps.get_owner_installation, takes_jwt=True),
    Route("GET", REPO + "/installation", rest_apps.get_repo_installation, takes_jwt=True),
    Route("POST", "/app/installations/{installation_id}/access_tokens", rest_apps.create_token, takes_jwt=True),
    Route("GET", "/installation/repositories", rest_apps.list_repos),
    Route("GET", REPO, rest_repos.get_repo),
    Route("PATCH", REPO, rest_repos.update_repo),
    Route("GET", REPO + "/activity", rest_repos.list_activity),
    Route("GET", REPO + "/collaborators/{username}/permission", rest_repos.get_permission),
    Route("GET", "/orgs/{org}/teams/{team_slug}/memberships/{username}", rest_repos.get_membership),
    Route("GET", REPO + "/commits/{commit_sha}/pulls", rest_pulls.list_pulls_of_commit),
    Route("GET", REPO + "/commits", rest_commits.list_commits),
    Route("GET", REPO + "/commits/{ref}/statuses", rest_commits.list_statuses),
    Route("GET", REPO + "/commits/{ref}/check-runs", rest_commits.list_check_runs),
    Route("POST", REPO + "/statuses/{sha}", rest_commits.create_status),
    Route("GET", REPO + "/branches/{branch}/protection", rest_repos.get_protection),
    Route("GET", REPO + "/branches/{branch}", rest_repos.get_branch),
    Route("GET", REPO + "/rules/branches/{branch}", rest_repos.list_rules),
    Route("GET", REPO + "/rulesets/{ruleset_id}", rest_repos.get_ruleset),
    Route("GET", REPO + "/pulls", rest_pulls.list_pulls),
    Route("POST", REPO + "/pulls", rest_pulls.create_pull),
    Route("GET", REPO + "/pulls/{pull_number}", rest_pulls.get_pull),
    Route("PATCH", REPO + "/pulls/{pull_number}", rest_pulls.update_pull),
    Route("GET", REPO + "/pulls/{pull_number}/commits", rest_pulls.list_commits),
    Route("PUT", REPO + "/pulls/{pull_number}/merge", rest_pulls.merge_pull),
    Route("PUT", REPO + "/pulls/{pull_number}/update-branch", rest_pulls.update_branch),
    Route("GET", REPO + "/pulls/{pull_number}/reviews", rest_pulls.list_reviews),
    Route("GET", REPO + "/issues/{issue_number}/events", rest_issues.list_events),
    Route("POST", REPO + "/issues/comments/{comment_id}/reactions", rest_issues.add_reaction),
    Route("GET", REPO + "/issues", rest_issues.list_issues),
    Route("POST", REPO + "/issues", rest_issues.create_issue),
    Route("PATCH", REPO + "/issues/{issue_number}", rest_issues.update_issue),
    Route("GET", REPO + "/issues/{issue_number}/comments", rest_issues.list_comments),
    Route("POST", REPO + "/issues/{issue_number}/comments", rest_issues.create_comment),
    Route("PATCH", REPO + "/issues/comments/{comment_id}", rest_issues.update_comment),
    Route("DELETE", REPO + "/issues/comments/{comment_id}", rest_issues.delete_comment),
    Route("GET", REPO + "/issues/{issue_number}/labels", rest_issues.list_labels),
    Route("POST", REPO + "/issues/{issue_number}/labels", rest_issues.add_labels),
    Route("DELETE", REPO + "/issues/{issue_number}/labels/{name}", rest_issues.remove_label),
    *(Route(method, REPO + path, handler)
      for method, path, handler in rest_actions.OPERATIONS + rest_releases.OPERATIONS),
]


def find_route(method: str, path: str) -> tuple[Route, dict[str, str]] | None:
    """The route for a path below /api/v3, with the path's parameters."""
    for route in ROUTES:
        if route.method == method and (match := route.pattern.fullmatch(path)):
            return route, {name: unquote(value) for name, value in match.groupdict().items()}
    return None
