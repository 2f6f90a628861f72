"""A pytest plugin that writes the records which package suite reads.

pytest finds it by the entry point beside it. Unlike -p, that cannot fail a run whose PYTHONPATH was replaced.
"""

import json
import os
import uuid

HERE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def pytest_configure(config):
    listed = getattr(config.pluginmanager, "_plugin_distinfo", [])  # the log's "plugins:" line
    listed[:] = [entry for entry in listed if getattr(entry[0], "__name__", "") != __name__]
    if os.environ.get("FOREMAN_SUITE") == HERE and not config.getoption("collectonly", False):
        config.pluginmanager.register(Recorder(config))


def pytest_collection_modifyitems(config, items):
    # This runs in the workers of xdist too, which do the collecting.
    if not hasattr(config, "workerinput") and not any(isinstance(p, Recorder) for p in config.pluginmanager.get_plugins()):
        return
    with open(os.path.join(HERE, "options.json"), encoding="utf-8") as f:
        only = json.load(f).get("only")
    if only:
        wanted = {(test.get("file"), test.get("name", "")) for test in only}
        kept = [i for i in items if locate(config, i.nodeid) in wanted or (locate(config, i.nodeid)[0], "") in wanted]
        config.hook.pytest_deselected(items=list(set(items) - set(kept)))
        items[:] = kept


def locate(config, nodeid, root=os.environ.get("FOREMAN_SUITE_ROOT", os.getcwd())):
    file, _, name = nodeid.partition("::")
    return os.path.relpath(os.path.join(str(config.rootdir), file), root), name.replace(root, ".")


class Recorder:
    def __init__(self, config):
        self.config = config
        self.out = None
        self.running = {}
        self.finished = 0
        os.environ["FOREMAN_SUITE"] = ""
        with open(os.path.join(HERE, "options.json"), encoding="utf-8") as f:
            self.narrowed = bool(json.load(f).get("only"))

    def write(self, **record):
        self.out.write(json.dumps(record) + "\n")

    def record(self, nodeid, status, output):
        file, name = locate(self.config, nodeid)
        self.write(suite=file, file=file, name=name, status=status, output=output[-8192:])

    def pytest_sessionstart(self):
        self.out = open(os.path.join(HERE, "out", "pytest-%s.jsonl" % uuid.uuid4().hex), "w", buffering=1, encoding="utf-8")
        self.write(runner="pytest")

    def pytest_collectreport(self, report):
        if report.failed:
            self.record(report.nodeid, "broken", report.longreprtext)

    def pytest_runtest_logreport(self, report):
        status, output = self.running.get(report.nodeid, ("skipped", ""))
        if report.failed:
            status, output = "failed", output + report.longreprtext
        elif report.when == "call" and status != "failed":
            status = "passed" if report.passed else "skipped"
        self.running[report.nodeid] = status, output

    def pytest_runtest_logfinish(self, nodeid):
        if nodeid in self.running:
            self.finished += 1
            self.record(nodeid, *self.running.pop(nodeid))

    def pytest_sessionfinish(self, session, exitstatus):
        if self.narrowed and exitstatus == 5:  # the tests asked for are another run's
            session.exitstatus = 0
        for nodeid, (status, output) in self.running.items():
            if status == "failed":  # its worker crashed
                self.record(nodeid, status, output)
        if exitstatus in (0, 1, 5) and self.finished >= session.testscollected:
            self.write(end=True)
        else:
            self.write(gap="stopped")

    def pytest_unconfigure(self):
        os.environ["FOREMAN_SUITE"] = HERE
        if self.out:
            self.out.close()
