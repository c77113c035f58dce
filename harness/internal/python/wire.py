"""Wires a tree into its environment, at the start of each sandbox."""
import marshal
import os
import sys

CACHE, TREE = os.environ["NOMARMY_CACHE"], os.environ["NOMARMY_WORKDIR"]
KEPT = os.path.join(CACHE, "python-bytecode", "files")
SITE = os.path.join(sys.prefix, "lib", "python{}.{}".format(*sys.version_info), "site-packages")
SCRIPT = "#!{}\nimport sys\nfrom {} import {}\nif __name__ == '__main__':\n    sys.exit({}())\n"


def read(name):
    with open(name, "rb") as file:
        return file.read()


def pip(*arguments):
    os.execv(sys.executable, [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-compile", *arguments])


def install(folder, backend):
    """Installs as editable, or repeats the warm-up's install if all that it looked at is the same."""
    os.chdir(folder)
    memo = os.path.join(CACHE, "python-install" + (sys.prefix + os.getcwd()).replace("/", "%")[-200:])
    if os.path.exists(memo):
        seen, made = marshal.loads(read(memo))
        if all(look(*question) == answer for question, answer in seen.items()):
            for name, mode, data in made:
                os.makedirs(os.path.dirname(name), exist_ok=True)
                with open(name, "wb") as file:
                    file.write(data)
                os.chmod(name, mode)
            return
    elif "NOMARMY_WARMING" in os.environ:
        return watch(memo, lambda: build(backend))
    build(backend)


def look(how, path, among=None):
    """Says what a build finds at a path. among, if given, holds all the paths that count."""
    if among is not None and path not in among or not os.path.lexists(path):
        return None
    if how == "open" and os.path.isfile(path):
        return read(path)
    if how == "list" and os.path.isdir(path):
        return sorted((e.name, e.is_dir()) for e in os.scandir(path) if among is None or e.path in among)
    return os.path.isdir(path), os.path.islink(path)


def dates():
    """Dates each file of the tree and of the environment. A folder has no date."""
    found = {TREE: None}
    for root in TREE, sys.prefix:
        for folder, folders, files in os.walk(root):
            found.update((os.path.join(folder, name), None) for name in folders)
            found.update((os.path.join(folder, name), os.lstat(os.path.join(folder, name)).st_mtime_ns) for name in files)
    return found


def watch(memo, act):
    """Notes what act looks at in the tree, and what it makes. Another program's doings cannot be seen."""
    import functools

    before, asked, stat = dates(), set(), os.stat

    def note(how, path):
        if not isinstance(path, int):
            path = os.path.abspath(os.fsdecode(path or "."))
            if (path + "/").startswith(TREE + "/"):
                asked.add((how, path))

    def hear(event, arguments):
        if event in ("open", "os.listdir", "os.scandir"):
            note("open" if event == "open" else "list", arguments[0])
        elif event in ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"):
            asked.add(("run", TREE))

    sys.addaudithook(hear)
    # An older pathlib keeps os.stat in a class, where a plain function would become a method.
    os.stat = functools.partial(lambda path, **options: note("stat", path) or stat(path, **options))
    act()
    questions, after = list(asked), dates()
    fresh = [name for name in after if name not in before]
    if ("run", TREE) in questions or any(after.get(name, 0) != date for name, date in before.items()) or any(map(os.path.islink, fresh)):
        return
    # Below a link, the dates say nothing of what was there before.
    seen = {(how, path): look(how, path, before if os.path.realpath(path) == path else None) for how, path in questions}
    with open(memo, "wb") as file:
        marshal.dump((seen, [(name, stat(name).st_mode, read(name)) for name in fresh if after[name]]), file)


def project(name):
    return name.split("-")[0].lower().replace(".", "_")


def build(backend):
    """pip takes most of a second over this, so it gets only the unusual cases."""
    import importlib
    import tempfile
    import zipfile

    module, _, attribute = backend.partition(":")
    hooks = module and importlib.import_module(module)
    build_editable = getattr(getattr(hooks, attribute, hooks), "build_editable", None)
    if not build_editable:
        pip("--no-build-isolation", "--use-pep517", "--editable", ".")
    out = tempfile.mkdtemp()
    wheel = zipfile.ZipFile(os.path.join(out, build_editable(out)))
    tops = {name.split("/")[0] for name in wheel.namelist()}
    info = next(top for top in tops if top.endswith(".dist-info"))
    if any(top.endswith(".data") for top in tops) or any(project(name) == project(info) for name in os.listdir(SITE) if name.endswith("-info")):
        # pip would take the backend's own copy of a package for the one to replace.
        os.environ.pop("PYTHONPATH", None)
        pip("--force-reinstall", wheel.filename)
    for member in wheel.infolist():
        os.chmod(wheel.extract(member, SITE), 0o755 if member.is_dir() or member.external_attr >> 16 & 0o100 else 0o644)
    add_commands(os.path.join(SITE, info))


def add_commands(info):
    import configparser

    points = configparser.ConfigParser(delimiters="=", interpolation=None)
    points.optionxform = str
    points.read(os.path.join(info, "entry_points.txt"), "utf-8")
    for group in {"console_scripts", "gui_scripts"} & set(points):
        for name, target in points[group].items():
            module, function = (part.strip() for part in target.split("[")[0].split(":"))
            with open(os.path.join(sys.prefix, "bin", name), "w", encoding="utf-8") as file:
                file.write(SCRIPT.format(sys.executable, module, function.split(".")[0], function))
            os.chmod(file.name, 0o755)


def digest(source):
    import hashlib

    return hashlib.sha256(read(source)).digest() if os.path.isfile(source) else None


def keep():
    """Keeps the tree's bytecode, and what pytest made of its plugins."""
    kept = []
    for root, mark in (TREE, ""), (os.path.dirname(os.path.dirname(__file__)), "-pytest-"):
        for folder, _, names in os.walk(os.path.realpath(root)):
            for name in names:
                if os.path.basename(folder) == "__pycache__" and name.endswith(".pyc") and mark in name:
                    path, source = os.path.join(folder, name), os.path.join(os.path.dirname(folder), name.split(".")[0] + ".py")
                    code = read(path)
                    if os.path.isfile(source) and code[4:16] == header(source):
                        kept.append((source, path, code, digest(source)))
    os.makedirs(os.path.dirname(KEPT), exist_ok=True)
    with open(KEPT, "wb") as file:
        marshal.dump(kept, file)


def header(source):
    """Is the part of a bytecode file that ties it to its source's date and size."""
    status = os.stat(source)
    return bytes(4) + b"".join((number & 0xFFFFFFFF).to_bytes(4, "little") for number in (int(status.st_mtime), status.st_size))


def place(source, name, code):
    """Python checks each file against its source's date and size. A link could lend it those of another."""
    if os.path.isfile(source) and os.path.realpath(source) == source:
        try:
            os.makedirs(os.path.dirname(name), exist_ok=True)
            with open(name, "xb") as file:
                file.write(code)
        except OSError:
            pass  # Python compiles the source instead.


def bytecode():
    return marshal.loads(read(KEPT)) if os.path.exists(KEPT) else []


def adopt():
    """Starts a warm-up from an earlier base's bytecode. Two bases can share a date, so only the source's content counts."""
    kept = bytecode()
    if kept:
        os.remove(KEPT)
    for source, name, code, content in kept:
        if digest(source) == content:
            place(source, name, code[:4] + header(source) + code[16:])


def restore():
    for source, name, code, _ in bytecode():
        place(source, name, code)


if __name__ == "__main__":
    {"install": install, "adopt": adopt, "keep": keep, "restore": restore}[sys.argv[1]](*sys.argv[2:])
