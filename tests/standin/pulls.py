"""The life of a repository's pull requests, which follows its branches."""

from typing import TYPE_CHECKING

from .model import Comment, IssueEvent, Pull, Push, now
from .protection import MERGE_METHODS, NO_COMMIT
from .wire import Refusal, not_found, validation_failed

if TYPE_CHECKING:
    from .repo import Repo


class Pulls:
    """Callers hold the repository's lock."""

    def __init__(self, repo: "Repo") -> None:
        self.repo = repo
        self.git = repo.git
        self.all: list[Pull] = []
        self.queue: list[Pull] = []

    def get(self, number: int) -> Pull:
        if not 1 <= number <= len(self.all):
            raise not_found()
        return self.all[number - 1]

    def still_open(self) -> list[Pull]:
        return [pull for pull in self.all if pull.state == "open"]

    def catch_up(self, *, api_request: bool = False, pusher: str | None = None) -> None:
        """Applies what follows from branches having moved. Without a pusher, a head was moved by its author."""
        pulls = self.still_open()
        tips = self.git.branches() if pulls else {}
        for pull in pulls:
            if tips.get(pull.head, pull.head_sha) != pull.head_sha:
                self._record_push(pull, pull.head_sha, tips[pull.head], pusher or pull.author)
                self._follow(pull, tips)
            if pull.base in tips and self.git.contains(tips[pull.base], pull.head_sha):
                delay = self.repo.indirect_merge_delay
                if delay is not None and pull.requests_since_landing >= delay:
                    landings = (commit for commit in self.git.commits(pull.head_sha, tips[pull.base])
                                if pull.head_sha in self.git.parents(commit))
                    self._mark_merged(pull, next(landings, pull.head_sha), pull.author)
                    continue
                pull.requests_since_landing += api_request
            if pull.head not in tips or pull.base not in tips:
                self.close(pull)

    def open(self, head: str, base: str, title: str, body: str, author: str, fork: str | None = None) -> Pull:
        tips = self.check_branches(head, base)
        pull = Pull(len(self.all) + 1, title, body, head, base, tips[head], tips[base], author, fork=fork)
        self._record_push(pull, NO_COMMIT, pull.head_sha, author)
        self._follow(pull, tips)
        self.all.append(pull)
        return pull

    def check_branches(self, head: str, base: str) -> dict[str, str]:
        """Refuses a pair that cannot have a new pull request; otherwise returns every branch's tip."""
        tips = self.git.branches()
        for field, branch in (("base", base), ("head", head)):
            if branch not in tips:
                raise validation_failed("PullRequest", "invalid", field=field)
        if any((pull.head, pull.base) == (head, base) for pull in self.still_open()):
            problem = f"A pull request already exists for {self.repo.owner}:{head}."
        elif not self.git.are_related(tips[base], tips[head]):
            problem = f"The {head} branch has no history in common with {base}"
        elif self.git.contains(tips[base], tips[head]):
            problem = f"No commits between {base} and {head}"
        else:
            return tips
        raise validation_failed("PullRequest", message=problem)

    def close(self, pull: Pull) -> None:
        if pull.state == "open":
            pull.state = "closed"
            pull.closed_at = pull.updated_at = now()
            self._dequeue(pull)

    def reopen(self, pull: Pull) -> None:
        tips = self.git.branches()
        if pull.merged:
            problem = "The pull request has been merged."
        elif pull.head not in tips:
            problem = f"The {pull.head} branch has been deleted."
        elif not self.git.contains(tips[pull.head], pull.head_sha):
            problem = f"The {pull.head} branch was force-pushed or recreated."
        else:
            self._follow(pull, self.check_branches(pull.head, pull.base))
            pull.state, pull.closed_at = "open", None
            return
        raise validation_failed("PullRequest", field="state", message=f"state cannot be changed. {problem}")

    def comment(self, pull: Pull, body: str, author: str) -> Comment:
        time = self.repo.tick()
        pull.comments.append(Comment(body, author, created_at=time, updated_at=time))
        return pull.comments[-1]

    def label(self, pull: Pull, name: str, actor: str) -> None:
        pull.labels.append(name)
        pull.events.append(IssueEvent("labeled", actor, self.repo.tick(), name))

    def retarget(self, pull: Pull, base: str, actor: str) -> None:
        pull.base_sha, pull.base = self.check_branches(pull.head, base)[base], base
        pull.events.append(IssueEvent("base_ref_changed", actor, self.repo.tick()))

    def update(self, pull: Pull, login: str) -> None:
        """Merges the base into the head."""
        base = self.base_tip(pull)
        if self.git.contains(pull.head_sha, base):
            raise Refusal(422, "There are no new commits on the base branch.")
        if (tree := self.git.merged_tree(pull.head_sha, base)) is None:
            raise Refusal(422, "merge conflict between base and head")
        merge = self.git.commit(tree, [pull.head_sha, base], f"Merge branch '{pull.base}' into {pull.head}", login)
        self.git.set_ref(f"refs/heads/{pull.head}", merge, pull.head_sha)
        self.catch_up(pusher=login)

    def base_tip(self, pull: Pull) -> str:
        return self.git.branches()[pull.base]

    def unmet(self, pull: Pull, base: str) -> list[str]:
        return [reason for protection in self.repo.protections_of(pull.base)
                for reason in protection.unmet_by_pull(self.git, self.repo.states, pull, base)]

    def mergeable_state(self, pull: Pull, base: str) -> str:
        """The same for every caller: who may bypass a rule still reads "blocked"."""
        if self.git.merged_tree(base, pull.head_sha) is None:
            return "dirty"
        if any(rules.is_behind(self.git, base, pull.head_sha) for rules in self.repo.protections_of(pull.base)):
            return "behind"
        if self.unmet(pull, base):
            return "blocked"
        states = self.repo.states.get(pull.head_sha, {}).values()
        return "clean" if all(state == "success" for state in states) else "unstable"

    def merged_tree(self, pull: Pull) -> tuple[str, str]:
        """The base's tip and the tree that merging would give it."""
        if pull.state == "open":
            base = self.base_tip(pull)
            tree = self.git.merged_tree(base, pull.head_sha)
            if tree is not None and not self.git.contains(base, pull.head_sha):
                return base, tree
        raise Refusal(405, "Pull Request is not mergeable")

    def merge(self, pull: Pull, method: str, login: str, title: str | None = None, message: str | None = None) -> str:
        """Merges without asking the branch's rules, and returns the base's new tip."""
        base, tree = self.merged_tree(pull)
        if method == "merge":
            title = title or f"Merge pull request #{pull.number} from {self.repo.owner}/{pull.head}"
            text = f"{title}\n\n{pull.title if message is None else message}"
            tip = self.git.commit(tree, [base, pull.head_sha], text, login)
        elif method == "squash":
            title = title or f"{pull.title} (#{pull.number})"
            tip = self.git.commit(tree, [base], f"{title}\n\n{message or ''}", login)
        elif method == "rebase":
            rebased = self.git.rebase(base, pull.head_sha, login)
            if rebased is None:
                raise Refusal(405, "This branch can't be rebased")
            tip = rebased
        else:
            raise ValueError(f"the merge method is one of {MERGE_METHODS}, not {method!r}")
        self.git.set_ref(f"refs/heads/{pull.base}", tip, base)
        pull.brought = self.git.commits(base, tip)
        self._mark_merged(pull, tip, login)
        return tip

    def why_not_enqueue(self, pull: Pull, expected_head: str | None) -> str | None:
        if pull.state != "open" or pull.draft:
            return "Pull request is in draft" if pull.state == "open" else "Pull request is closed"
        if not any(rules.queue for rules in self.repo.protections_of(pull.base)):
            return f"No merge queue found for branch '{pull.base}'"
        if expected_head not in (None, pull.head_sha):
            return "Expected head oid does not match the current head of the pull request"
        if pull in self.queue:
            return "Pull request is already in the queue"
        base = self.base_tip(pull)
        if self.git.merged_tree(base, pull.head_sha) is None:
            return "Pull request has merge conflicts"
        return next((f"Pull request {reason}" for reason in self.unmet(pull, base)), None)

    def run_queue(self) -> None:
        while self.queue:
            pull = self.queue.pop(0)
            queues = [rules for rules in self.repo.protections_of(pull.base) if rules.queue]
            if queues and self.git.merged_tree(self.base_tip(pull), pull.head_sha):
                self.merge(pull, queues[0].queue_method, "github-merge-queue")
                self.catch_up()

    def _record_push(self, pull: Pull, before: str, after: str, actor: str) -> None:
        """A fork that the stand-in does not have is a private one: its activity cannot be read."""
        if home := self.repo.hub.find_repo(pull.fork) if pull.fork else self.repo:
            home.pushes.append(Push(pull.head, before, after, actor, self.repo.tick()))

    def _follow(self, pull: Pull, tips: dict[str, str]) -> None:
        pull.head_sha, pull.base_sha = tips[pull.head], tips.get(pull.base, pull.base_sha)
        pull.updated_at = now()
        self.git.write_ref(f"refs/pull/{pull.number}/head", pull.head_sha)
        self._dequeue(pull)

    def _dequeue(self, pull: Pull) -> None:
        self.queue = [queued for queued in self.queue if queued is not pull]

    def _mark_merged(self, pull: Pull, commit: str, login: str) -> None:
        self.close(pull)
        pull.merged, pull.merge_commit_sha, pull.merged_by = True, commit, login
        kept = pull.head == self.repo.default_branch or self.repo.protections_of(pull.head)
        if self.repo.delete_branch_on_merge and not kept:
            self.git.delete_branch(pull.head)
            for other in self.still_open():
                if other.base == pull.head:
                    other.base = pull.base
