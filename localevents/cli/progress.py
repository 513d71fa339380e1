"""A progress bar on standard error, shown only on a terminal."""

import sys
from contextlib import ExitStack


class ProgressBar(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._bar = None
        if sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                "{task.description}",
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                "{task.fields[posts]:,} posts",
                progress.TimeRemainingColumn(),
                console=Console(stderr=True),
                transient=True,
                refresh_per_second=4,
            )
            self._task = self._bar.add_task("Reading", total=None, posts=0)
            self.enter_context(self._bar)

    def show(self, stage: str, done: int, total: int, posts: int) -> None:
        if self._bar:
            if stage != self._bar.tasks[0].description:
                self._bar.reset(self._task, description=stage, completed=done, total=total, posts=posts)
            self._bar.update(self._task, completed=done, total=total, posts=posts)

    def say(self, message: str) -> None:
        print(message, file=sys.stderr)  # while the bar is up, it takes over the stream and keeps below what is written
