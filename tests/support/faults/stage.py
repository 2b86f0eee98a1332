"""One repository on the stand-in with the bot beside it, which can be put back as it was and played again."""
from __future__ import annotations

import contextlib
import copy
import http.client
import json
import shutil
import sqlite3
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from standin import GitHub
from standin.actions import Actions
from standin.server import Server as Listener
from standin.wire import Reply, Request
from support.bot import Run
from support.faults import state
from support.faults.preload import StoreWatch
from support.faults.saboteur import PATIENCE_SECONDS, Fault, Saboteur, Way
from support.index import Index
from support.repo import Repo
from support.server import SECRET, Server, wait_for

NAME = "acme/app"
# So that a commit which is made again after a fault is not, by luck, the same commit.
LATER = {"FAULTS_SECONDS_AHEAD": "2"}
UNREACHED = (OSError, http.client.HTTPException)


class Stage(contextlib.ExitStack):
    """The server is told of what people do only through `deliver`. What the bot does is delivered to nobody, since a
    second job would make up for what the first one lost."""

    def __init__(self, folder: Path, preload: Path, default_branch: str) -> None:
        super().__init__()
        self.folder = folder
        self.github = self.enter_context(GitHub(folder / "github"))
        self.github.contract = None  # the other tests check the same calls against it
        self.hosted = self.github.create_repo(NAME, default_branch)
        self.origin = Repo(self.hosted.git_dir)
        self.actions = self.enter_context(Actions(self.hosted))
        self.index = self.enter_context(Index(folder))
        self.saboteur = Saboteur(None, self._kill)
        self.runs: list[Run] = []
        self._is_armed = False
        self._command: subprocess.Popen[str] | None = None
        self._records: Any = None

        self._inbox: list[Request] = []
        self._listener = Listener(self._take_delivery, self.github.time)
        self.callback(self._listener.stop)
        watch = StoreWatch(folder / "socket", self._allows_commit)
        self.callback(watch.close)

        self.server = Server(folder / "home", self.github.url, self.github.token)
        self.callback(self.server.kill)
        self.bot = self.server.bot
        self.bot.env |= self.index.env | {
            "MERGEBOT_FORGE": "github", "MERGEBOT_WORKERS": "1", "MERGEBOT_RECONCILE": "off",
            "MERGEBOT_SWEEP": "@every 1d", "LD_PRELOAD": str(preload), "FAULTS_SOCKET": str(watch.path),
            "ASAN_OPTIONS": self.bot.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
        self._env: dict[str, str] = {}

    # --- For a scenario ---

    def run(self, *args: str) -> None:
        """Runs a command and, if that met the fault, runs it again."""
        self._arm()
        for env in (None, LATER):
            self._command = self.bot.start("--json", "--repo", NAME, *args, env=env)
            stdout, stderr = self._command.communicate(timeout=120)
            code, self._command = self._command.returncode, None
            self.runs.append(Run(code, stdout, stderr))
            assert code in (0, 1, 2, 3) or (self.saboteur.has_killed and not env), self.runs[-1]
            if not self.saboteur.has_struck:
                break
            self.saboteur.end()

    def serve(self, until: Callable[[], object] = lambda: True) -> None:
        """Starts the server, and waits for the jobs of its start and for `until`. They are part of the run."""
        self._arm()
        self._start()
        self._settle(until)

    def deliver(self, deed: Callable[[], object]) -> None:
        """Does what people do, and delivers each event until it is taken. Waits for the jobs that follow."""
        if not self.server.process:
            self._start()
            self._settle()
        self._arm()
        self.hosted.add_hook(self._listener.url + "/", SECRET)
        deed()
        self.hosted.notice()
        self.github.courier.wait()
        self.hosted.events.hooks.clear()
        while self._inbox:
            delivery = self._inbox[0]
            with contextlib.suppress(*UNREACHED):
                if self.server.deliver(delivery.headers["X-GitHub-Event"], json.loads(delivery.content),
                                       delivery.headers["X-GitHub-Delivery"]) == 202:
                    self._inbox.pop(0)
            self._settle()

    def query(self, statement: str) -> list[Any]:
        """Runs a statement on the server's store."""
        with contextlib.closing(sqlite3.connect(self.bot.env["MERGEBOT_STORE"], isolation_level=None)) as store:
            return store.execute(statement).fetchall()

    # --- For the loop ---

    def save(self) -> None:
        self.server.stop()
        self._env = dict(self.bot.env)
        self._records = self._copy_records((vars(self.hosted), self.actions.runs))
        for name, path in self._folders().items():
            shutil.copytree(path, self.folder / "saved" / name)

    def play(self, job: Callable[[], object], fault: Fault | None = None) -> list[str]:
        """Runs the job from what was saved, and describes the end state."""
        self._restore()
        self.saboteur = Saboteur(fault, self._kill)
        # A claim that took effect and failed is left to lapse.
        if fault and fault.step.is_store and fault.way is not Way.BEFORE:
            self.bot.env["MERGEBOT_LEASE"] = str(PATIENCE_SECONDS)
        elif fault and fault.way is Way.HANG:
            self.bot.env["MERGEBOT_TIMEOUT"] = str(PATIENCE_SECONDS)
        try:
            job()
            self.saboteur.end()
            self.server.stop()
        finally:
            self.saboteur.end()
            self.server.kill()
        return self._describe()

    def reconcile(self) -> list[str]:
        """Goes on to the server's next reconcile, and describes the end state."""
        self.serve()
        self.server.stop()
        return self._describe()

    def _describe(self) -> list[str]:
        assert not self.github.violations, self.github.violations
        return state.describe(self.hosted, self.actions) + self._describe_ending()

    def _describe_ending(self) -> list[str]:
        if self.runs:
            return [f"exit code {self.runs[-1].code}"]
        jobs = self.query("SELECT kind, last_error FROM jobs")
        standings = [json.loads(text or "{}") for text, in self.query("SELECT state FROM repos")]
        hops = [(hop["source"], hop["status"]) for standing in standings for hop in standing.get("hops", [])]
        return [f"jobs left {jobs}", f"hops {hops}", f"notes {self.query('SELECT COUNT(*) FROM notes')}",
                f"old audit entries {self.query('SELECT COUNT(*) FROM audit WHERE time = 0')}"]

    def _folders(self) -> dict[str, Path]:
        """The forge keeps the objects of earlier runs, which no ref reaches, as GitHub does."""
        return {"refs": self.hosted.git_dir / "refs", "home": self.bot.home}

    def _copy_records(self, records: Any) -> Any:
        shared = (self.github, self.github.lock, self.hosted, self.hosted.git)
        return copy.deepcopy(records, {id(each): each for each in shared})

    def _restore(self) -> None:
        self.github.go_between, self._is_armed = None, False
        with self.github.lock:
            fields, self.actions.runs = self._copy_records(self._records)
            if fields["default_branch"] != self.hosted.default_branch:
                self.hosted.git.set_head(fields["default_branch"])
            vars(self.hosted).update(fields)
            for name, path in self._folders().items():
                shutil.rmtree(path)
                shutil.copytree(self.folder / "saved" / name, path)
        self.runs.clear()
        self.github.requests.clear()
        self.github.git_requests.clear()
        self.bot.env.clear()
        self.bot.env |= self._env

    # --- The program's life ---

    def _arm(self) -> None:
        self.github.go_between, self._is_armed = self.saboteur.serve, True

    def _allows_commit(self, steps: list[str], has_taken_effect: bool) -> bool:
        return not self._is_armed or self.saboteur.allows_commit(steps, has_taken_effect)

    def _take_delivery(self, delivery: Request) -> Reply:
        self._inbox.append(delivery)
        return Reply(202)

    def _kill(self) -> None:
        process = wait_for(lambda: self._command or self.server.process)
        assert process
        process.kill()

    def _start(self) -> None:
        self.bot.env["MERGEBOT_LISTEN"] = "127.0.0.1:0"  # its former port may have gone to another test
        try:
            self.server.start()
        except AssertionError:
            if not self.saboteur.has_killed:
                raise

    def _is_down(self) -> bool:
        return self.saboteur.has_killed and not LATER.keys() <= self.bot.env.keys()

    def _is_idle(self) -> bool:
        with contextlib.suppress(*UNREACHED):
            metrics = self.server.metrics()
            return all(metrics.get(f'mergebot_jobs{{state="{each}"}}') == 0 for each in ("queued", "running"))
        return False

    def _settle(self, until: Callable[[], object] = lambda: True) -> None:
        """Waits until no job is queued or running. After the kill, it starts the server again."""
        def is_settled() -> bool:
            if self._is_down():
                self.server.kill()
                self.bot.env |= LATER
                self._start()
            # A job's end shows before the fault that follows its commit.
            return bool(until()) and self._is_idle() and not self.saboteur.is_commit_doomed and not self._is_down()

        self.server.wait_for(is_settled)
