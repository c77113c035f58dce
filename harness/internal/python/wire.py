"""Wires a tree into its environment, at the start of each sandbox."""
import marshal, os, sys

KEPT = os.path.join(os.environ["NOMARMY_CACHE"], "python-bytecode")
SCRIPT = "#!{}\nimport sys\nfrom {} import {}\nif __name__ == '__main__':\n    sys.exit({}())\n"


def pip(*arguments):
    os.execv(sys.executable, [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-compile", *arguments])


def install(folder, backend):
    """Installs as editable. pip takes most of a second over it, so it gets only the unusual cases."""
    import importlib, tempfile, zipfile

    os.chdir(folder)
    build = backend and getattr(importlib.import_module(backend), "build_editable", None)
    if not build:
        pip("--no-build-isolation", "--use-pep517", "--editable", ".")
    out = tempfile.mkdtemp()
    wheel = zipfile.ZipFile(os.path.join(out, build(out)))
    site = os.path.join(sys.prefix, "lib", "python%d.%d" % sys.version_info[:2], "site-packages")
    tops = {name.split("/")[0] for name in wheel.namelist()}
    info = next(top for top in tops if top.endswith(".dist-info"))
    project = lambda name: name.split("-")[0].lower().replace(".", "_")
    if any(top.endswith(".data") for top in tops) or any(project(name) == project(info) for name in os.listdir(site) if name.endswith("-info")):
        pip("--force-reinstall", wheel.filename)
    for member in wheel.infolist():
        os.chmod(wheel.extract(member, site), 0o755 if member.is_dir() or member.external_attr >> 16 & 0o100 else 0o644)
    add_commands(os.path.join(site, info))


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


def keep():
    """Keeps the tree's bytecode, and what pytest made of its plugins."""
    kept = []
    for root, mark in (os.environ["NOMARMY_WORKDIR"], ""), (os.path.dirname(os.path.dirname(__file__)), "-pytest-"):
        for folder, _, names in os.walk(os.path.realpath(root)):
            for name in names:
                if os.path.basename(folder) == "__pycache__" and name.endswith(".pyc") and mark in name:
                    with open(os.path.join(folder, name), "rb") as file:
                        kept.append((os.path.join(os.path.dirname(folder), name.split(".")[0] + ".py"), file.name, file.read()))
    with open(KEPT, "wb") as file:
        marshal.dump(kept, file)


def restore():
    """Python checks each file against its source's date and size. A link could lend it those of another."""
    if not os.path.exists(KEPT):
        return
    with open(KEPT, "rb") as file:
        kept = marshal.loads(file.read())
    for source, name, code in kept:
        dated = code[4:8] == bytes(4)
        if dated and os.path.isfile(source) and os.path.realpath(source) == source:
            try:
                os.makedirs(os.path.dirname(name), exist_ok=True)
                with open(name, "xb") as file:
                    file.write(code)
            except OSError:
                pass  # Python compiles the source instead.


if __name__ == "__main__":
    {"install": install, "keep": keep, "restore": restore}[sys.argv[1]](*sys.argv[2:])
