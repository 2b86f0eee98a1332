"""REST handlers for the caller's account, a repository and its branches' rules."""

from . import shapes
from .app import LOGIN
from .call import Call
from .protection import MERGE_METHODS, Protection
from .repo import Repo
from .wire import Json, Refusal, Reply, json_reply, not_found, validation_failed


def get_user(call: Call) -> Reply:
    if call.user.login == LOGIN:
        raise Refusal(403, "Resource not accessible by integration")
    return json_reply(200, {
        **shapes.account(call.hub.url, call.user.login),
        **dict.fromkeys(("name", "company", "blog", "location", "email", "hireable", "bio")),
        **dict.fromkeys(("public_repos", "public_gists", "followers", "following"), 0),
        **dict.fromkeys(("created_at", "updated_at"), "2020-01-01T00:00:00Z"),
    })


def list_org_repos(call: Call) -> Reply:
    owner = call.parameters["org"].lower()
    repos = [repo for repo in call.hub.repos if repo.owner.lower() == owner]
    if not repos or call.hub.is_user(owner):
        raise not_found()
    return _list_repos(call, repos)


def list_own_repos(call: Call) -> Reply:
    return _list_repos(call, call.hub.repos)


def _list_repos(call: Call, repos: list[Repo]) -> Reply:
    visible = [repo for repo in repos if call.user.may("read") and call.user.reaches(repo)]
    return call.page(visible, lambda repo: _with_role(call, repo))


def _with_role(call: Call, repo: Repo) -> Json:
    may = call.user.may
    return shapes.repository(repo) | {"permissions": {"admin": may("admin"), "maintain": may("admin"),
                                                      "push": may("write"), "triage": may("write"), "pull": True}}


def get_repo(call: Call) -> Reply:
    repo = call.repo
    body = _with_role(call, repo)
    if call.user.may("write"):
        body |= {"allow_merge_commit": repo.allow_merge_commit, "allow_squash_merge": repo.allow_squash_merge,
                 "allow_rebase_merge": True, "allow_auto_merge": False,
                 "delete_branch_on_merge": repo.delete_branch_on_merge}
    return json_reply(200, body)


def update_repo(call: Call) -> Reply:
    if not call.user.may("admin"):
        raise not_found()
    repo, branch = call.repo, call.optional("default_branch", str)
    if branch is not None:
        if branch not in repo.git.branches():
            raise validation_failed("Repository", "invalid", field="default_branch",
                                    message=f"The branch {branch} was not found.")
        repo.default_branch = branch
        repo.git.set_head(branch)
    return get_repo(call)


def get_permission(call: Call) -> Reply:
    login = call.parameters["username"]
    role = call.hub.role_of(login)
    return json_reply(200, {"permission": "read" if role == "triage" else role, "role_name": role,
                            "user": shapes.account(call.repo.site, login) | {"role_name": role}})


def get_membership(call: Call) -> Reply:
    team = f"{call.parameters['org']}/{call.parameters['team_slug']}"
    if call.parameters["username"] not in call.hub.teams.get(team, ()):
        return Reply(404)
    return json_reply(200, {"url": call.hub.url + call.request.path, "role": "member", "state": "active"})


def list_activity(call: Call) -> Reply:
    pushes = [push for push in call.repo.pushes[::-1]
              if call.request.query.get("ref") in (None, push.branch, f"refs/heads/{push.branch}")]
    return call.page(pushes, lambda push: {
        "id": push.id, "node_id": f"PSH_{push.id:x}", "before": push.before, "after": push.after,
        "ref": f"refs/heads/{push.branch}", "timestamp": push.timestamp, "activity_type": "push",
        "actor": shapes.account(call.hub.url, push.actor)})


def get_branch(call: Call) -> Reply:
    repo, branch = call.repo, call.parameters["branch"]
    tip, classic = _tip(call), repo.classic_protection(branch)
    checks = classic.checks if classic else ()
    level = "off" if not (classic and checks) else "everyone" if classic.enforce_admins else "non_admins"
    url = f"{shapes.api_url(repo)}/branches/{branch}"
    return json_reply(200, {
        "name": branch, "commit": shapes.commit(repo, tip), "protected": bool(repo.protections_of(branch)),
        "protection": {"enabled": classic is not None,
                       "required_status_checks": {"enforcement_level": level, **_classic_checks(classic)}},
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{shapes.html_url(repo)}/tree/{branch}"},
    })


def get_protection(call: Call) -> Reply:
    if not call.user.may("admin"):
        raise not_found()
    _tip(call)
    rules = call.repo.classic_protection(call.parameters["branch"])
    if rules is None:
        raise Refusal(404, "Branch not protected")
    url = f"{shapes.api_url(call.repo)}/branches/{rules.branch}/protection"
    body: Json = {
        "url": url,
        "enforce_admins": {"url": f"{url}/enforce_admins", "enabled": rules.enforce_admins},
        "required_signatures": {"url": f"{url}/required_signatures", "enabled": rules.signatures},
        "required_linear_history": {"enabled": rules.linear}, "lock_branch": {"enabled": rules.update},
        "allow_force_pushes": {"enabled": rules.force_pushes}, "allow_deletions": {"enabled": False},
    }
    if rules.checks:
        body["required_status_checks"] = {"strict": rules.strict, **_classic_checks(rules)}
    if rules.needs_pull:
        body["required_pull_request_reviews"] = {
            "required_approving_review_count": rules.reviews, "dismiss_stale_reviews": False,
            "require_code_owner_reviews": False,
            "bypass_pull_request_allowances": {"users": [shapes.account(call.hub.url, who) for who in rules.bypass]},
        }
    return json_reply(200, body)


def list_rules(call: Call) -> Reply:
    repo = call.repo
    rules = [rule | _source(repo, "ruleset_") | {"ruleset_id": ruleset.id}
             for ruleset in repo.protections_of(call.parameters["branch"]) if not ruleset.classic
             for rule in _rules(ruleset)]
    return call.page(rules, dict)


def get_ruleset(call: Call) -> Reply:
    wanted = int(call.parameters["ruleset_id"])
    ruleset = next((each for each in call.repo.protections if each.id == wanted and not each.classic), None)
    if ruleset is None:
        raise not_found()
    bypass = ("always" if ruleset.exempts(call.user, pushing=True)
              else "pull_requests_only" if ruleset.exempts(call.user, pushing=False) else "never")
    body = {"id": ruleset.id, "name": f"Protect {ruleset.branch}", "target": "branch", "enforcement": "active",
            "conditions": {"ref_name": {"include": ["~ALL" if ruleset.by_pattern else f"refs/heads/{ruleset.branch}"],
                                        "exclude": []}},
            "rules": _rules(ruleset), "current_user_can_bypass": bypass, **_source(call.repo)}
    if call.user.may("admin"):
        body["bypass_actors"] = [{"actor_id": shapes.id_of(login), "actor_type": "User",
                                  "bypass_mode": ruleset.bypass_mode} for login in ruleset.bypass]
    return json_reply(200, body)


def _tip(call: Call) -> str:
    tip = call.repo.git.branches().get(call.parameters["branch"])
    if tip is None:
        raise Refusal(404, "Branch not found")
    return tip


def _classic_checks(protection: Protection | None) -> Json:
    contexts = list(protection.checks) if protection else []
    return {"contexts": contexts, "checks": [{"context": context, "app_id": None} for context in contexts]}


def _source(repo: Repo, prefix: str = "") -> Json:
    return {f"{prefix}source_type": "Repository", f"{prefix}source": repo.full_name}


def _rules(ruleset: Protection) -> list[Json]:
    table: list[tuple[str, bool, Json | None]] = [
        ("deletion", True, None),
        ("non_fast_forward", not ruleset.force_pushes, None),
        ("update", ruleset.update, None),
        ("required_linear_history", ruleset.linear, None),
        ("required_signatures", ruleset.signatures, None),
        ("pull_request", ruleset.needs_pull, {
            "required_approving_review_count": ruleset.reviews,
            "allowed_merge_methods": list(ruleset.merge_methods or MERGE_METHODS),
            "dismiss_stale_reviews_on_push": False, "require_code_owner_review": False,
            "require_last_push_approval": False, "required_review_thread_resolution": False}),
        ("required_status_checks", bool(ruleset.checks), {
            "required_status_checks": [{"context": context} for context in ruleset.checks],
            "strict_required_status_checks_policy": ruleset.strict, "do_not_enforce_on_create": True}),
        ("merge_queue", ruleset.queue, {
            "merge_method": ruleset.queue_method.upper(), "grouping_strategy": "ALLGREEN",
            "check_response_timeout_minutes": 60, "max_entries_to_build": 5, "max_entries_to_merge": 5,
            "min_entries_to_merge": 1, "min_entries_to_merge_wait_minutes": 5}),
    ]
    return [{"type": kind, "parameters": parameters} if parameters else {"type": kind}
            for kind, active, parameters in table if active]
