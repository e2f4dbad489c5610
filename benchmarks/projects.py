"""Times `extract --all-projects` with nothing new, for a user with 50 repositories and for a user with one.

python benchmarks/projects.py

Each repository has 20 sessions. Each run is a new process.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from measure import children_time, compare, interleaved, python

SESSIONS = 20


def user_with(count, home):
    """Make the repositories and read their sessions. Return a function that does a run over all of them."""
    projects = [home / f"code/p{n}" for n in range(count)]
    for project in projects:
        subprocess.run(["git", "init", "-q", project], check=True)
        (folder := home / ".claude/projects" / project.name).mkdir(parents=True)
        for n in range(SESSIONS):
            id = f"{project.name}-{n}"
            record = {"type": "user", "uuid": id, "sessionId": id, "cwd": str(project)}
            message = {"content": f"Never close ticket {n} without a test."}
            (folder / f"{id}.jsonl").write_text(json.dumps({**record, "message": message}) + "\n")
    python("-m", "factstore", "extract", *(f"--project={project}" for project in projects), home=home)

    def run(_):
        reports = json.loads(python("-m", "factstore", "extract", "--all-projects", "--json", home=home))
        assert [report["messages"] for report in reports] == [0] * count

    return run


with tempfile.TemporaryDirectory() as scratch:
    users = {"1 project": user_with(1, Path(scratch, "a")), "50 projects": user_with(50, Path(scratch, "b"))}
    compare("Nothing new, processor time", interleaved(users, 7, children_time), "1 project")
    compare("Nothing new, elapsed time", interleaved(users, 7), "1 project")
