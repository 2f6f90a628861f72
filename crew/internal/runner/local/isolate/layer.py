"""Lays a virtual environment over the one that runs this, and describes it in JSON.

Arguments: the layer's folder, the worktree, and the user's checkouts.
"""

import sys

sys.path[:] = [entry for entry in sys.path if entry]  # nothing is imported from the checkout

import json
import os
import re
import shlex
import shutil
import site
import sysconfig
import traceback
import venv

layer, worktree, *checkouts = sys.argv[1:]
roots = sorted({os.path.realpath(path) for path in checkouts}, key=len, reverse=True)
is_venv = sys.prefix != sys.base_prefix


def inside(path, folder):
    return (path + "/").startswith(folder + "/")


def move(path):
    """Returns the worktree's path for one in a checkout. The user's environment may lie there too, and stays."""
    real = os.path.realpath(path)
    for root in roots:
        prefix = os.path.realpath(sys.prefix)
        if inside(real, root) and not (inside(real, prefix) and inside(prefix, root) and prefix != root):
            return worktree + real[len(root) :]
    return path


def move_quoted(code):
    return re.sub(r"""(['"])(/[^'"\n]*)\1""", lambda m: m[0] if move(m[2]) == m[2] else repr(move(m[2])), code)


def read(path, size=-1):
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            return file.read(size)
    except OSError:
        return ""


def write(path, text, mode=0o644):
    with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(text)
    os.chmod(path, mode)


def names_in(folder):
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def create():
    """Makes the environment, unless it was made from this one already: it then holds what the setup installed."""
    origin = os.path.join(layer, "origin")
    if read(origin) != sys.prefix + sys.version:
        venv.EnvBuilder(clear=True, symlinks=True).create(layer)
        write(origin, sys.prefix + sys.version)


def share_packages():
    """Puts the user's packages on the layer's path, after its own.

    An editable install is a line in a .pth file, or a module that such a line imports. Both are copied, with their paths moved.
    """
    known = site.getsitepackages() + [site.getusersitepackages()]
    folders = [entry for entry in sys.path if entry in known]
    moved = os.path.join(layer, "moved")
    shutil.rmtree(moved, ignore_errors=True)
    os.mkdir(moved)
    lines = [moved] + folders
    for folder in folders:
        for name in names_in(folder):
            if not name.endswith(".pth") or name.startswith("."):
                continue
            for line in read(os.path.join(folder, name)).splitlines():
                if line.startswith(("import ", "import\t")):
                    # Such a line may read sitedir, the folder of its file, from the frame that runs it.
                    lines.append(move_quoted(line).replace("sys._getframe(1).f_locals['sitedir']", repr(folder)))
                    for module in re.findall(r"import\s+(\w+)", line):
                        code = read(os.path.join(folder, module + ".py"))
                        if move_quoted(code) != code:
                            write(os.path.join(moved, module + ".py"), move_quoted(code))
                elif line.strip() and not line.startswith("#"):
                    lines.append(move(os.path.join(folder, line.rstrip())))
    library = os.path.join(layer, "lib")
    own = os.path.join(library, names_in(library)[0], "site-packages")
    write(os.path.join(own, "~foreman.pth"), "\n".join(lines) + "\n")  # the name sorts last


def share_scripts():
    """Has the layer's Python run the user's scripts, such as pip and pytest, and returns their folders."""
    folders = [sysconfig.get_path("scripts"), os.path.dirname(sys.executable)]
    if site.ENABLE_USER_SITE:
        folders.insert(0, os.path.join(site.getuserbase(), "bin"))
    own = os.path.join(layer, "bin")
    python = os.path.join(own, "python")
    for folder in dict.fromkeys(folders):
        for name in names_in(folder):
            script, wrapper = os.path.join(folder, name), os.path.join(own, name)
            if os.path.lexists(wrapper) or not os.path.isfile(script) or not os.access(script, os.X_OK):
                continue
            head = read(script, 512)
            # An interpreter whose path is long, or holds a space, is named on the second line.
            if head.startswith("#!") and os.path.dirname(sys.executable) + "/python" in "".join(head.splitlines()[:2]):
                write(wrapper, '#!/bin/sh\nexec %s %s "$@"\n' % (shlex.quote(python), shlex.quote(script)), 0o755)
            elif is_venv or any(inside(os.path.realpath(folder), root) for root in roots):
                # Not a symlink, through which an installer could write.
                write(wrapper, '#!/bin/sh\nexec %s "$@"\n' % shlex.quote(script), 0o755)
    return folders


try:
    create()
    share_packages()
    sys.stdout.write("\n" + json.dumps({"Dir": layer, "Venv": sys.prefix if is_venv else "", "Scripts": share_scripts()}))
except Exception:
    traceback.print_exc()
    sys.exit(86)
