"""GitHub's verdict on one ref of a push, in GitHub's words."""

from dataclasses import dataclass

from .model import Pull, User
from .protection import NO_COMMIT, workflow_refusal
from .repo import Repo


@dataclass
class Verdict:
    refusal: str | None = None  # the ref's status; None lets it move
    notice: str = ""  # side-band text


def judge(repo: Repo, user: User, ref: str, old: str, new: str) -> Verdict:
    if not repo.may_write_workflows(user) and (paths := _pushed_workflows(repo, old, new)):
        return Verdict(workflow_refusal(paths[0]))
    if not ref.startswith("refs/heads/"):
        return Verdict()
    branch = ref.removeprefix("refs/heads/")
    by_rulesets: list[str] = []
    by_classic: list[str] = []
    bypassed: list[str] = []
    for rules in repo.protections_of(branch):
        rewrite = rules.unmet_by_rewrite(repo.git, old, new)
        reasons = rewrite + rules.unmet_by_push(repo.git, repo.states, _pull_merged(repo, branch, old, new), old, new)
        # Classic protection lets nobody force-push or delete.
        if rules.exempts(user, pushing=True) and not (rules.classic and rewrite):
            bypassed += reasons
        else:
            (by_classic if rules.classic else by_rulesets).extend(reasons)
    if by_rulesets:
        return Verdict("push declined due to repository rule violations",
                       _notice(f"error: GH013: Repository rule violations found for {ref}.", by_rulesets))
    if by_classic:
        return Verdict("protected branch hook declined",
                       _notice(f"error: GH006: Protected branch update failed for {ref}.", by_classic))
    return Verdict(notice=_notice(f"Bypassed rule violations for {ref}:", bypassed) if bypassed else "")


def _notice(heading: str, reasons: list[str]) -> str:
    return f"{heading}\n\n" + "".join(f"- {reason}\n\n" for reason in dict.fromkeys(reasons))


def _pushed_workflows(repo: Repo, old: str, new: str) -> list[str]:
    """A ref that moves answers for all that it gains; a new one, for the commits that come with it."""
    if new == NO_COMMIT:
        return []
    if old != NO_COMMIT:
        return repo.git.changed_workflows(old, new)
    return [path for commit in repo.git.unreferenced(new) for parent in repo.git.parents(commit)[:1]
            for path in repo.git.changed_workflows(parent, commit)]


def _pull_merged(repo: Repo, branch: str, old: str, new: str) -> Pull | None:
    """The up-to-date pull request of which this push is a locally made merge."""
    if NO_COMMIT in (old, new):
        return None
    return next((pull for pull in repo.book.still_open()
                 if pull.base == branch and repo.git.contains(pull.head_sha, old)
                 and (new == pull.head_sha or repo.git.parents(new) == [old, pull.head_sha])), None)
