"""Removes from a carried environment all that the given requirements do not need."""
import importlib.metadata
import os
import subprocess
import sys

from pip._vendor.packaging.requirements import InvalidRequirement, Requirement
from pip._vendor.packaging.utils import canonicalize_name

installed = {canonicalize_name(d.metadata["Name"]): d for d in importlib.metadata.distributions() if d.metadata["Name"]}
needed = set()


def need(line, extra=""):
    try:
        requirement = Requirement(line.split(" --")[0].split(" #")[0].strip().rstrip("\\"))
    except InvalidRequirement:
        return  # An option, a hash or a comment.
    if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
        return
    name = canonicalize_name(requirement.name)
    for wanted in {"", *requirement.extras}:
        if name in installed and (name, wanted) not in needed:
            needed.add((name, wanted))
            for dependency in installed[name].requires or []:
                need(dependency, wanted)


for path in filter(os.path.exists, sys.argv[1:]):
    with open(path, encoding="utf-8") as file:
        for entry in file:
            need(entry)
stale = sorted(name for name in installed if (name, "") not in needed)
if stale:
    subprocess.check_call([sys.executable, "-m", "pip", "uninstall", "--quiet", "--yes", "--", *stale])
