package shadow

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/dependencies"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

const (
	pythonStandard = "abc argparse asyncio base64 bisect calendar collections configparser contextlib copy csv dataclasses datetime decimal " +
		"difflib email enum " +
		"fractions functools glob gzip hashlib heapq hmac html http importlib inspect io ipaddress itertools json logging math multiprocessing " +
		"operator os " +
		"pathlib pickle platform queue random re secrets shutil signal smtplib socket sqlite3 ssl statistics string struct subprocess tempfile textwrap " +
		"threading time tomllib traceback types typing unittest urllib uuid warnings xml zipfile zoneinfo"
	pythonCommon = "aiohttp boto3 bs4 celery cryptography cv2 dateutil django fastapi flask httpx jinja2 jwt lxml matplotlib numpy openai pandas " +
		"PIL psycopg2 " +
		"pydantic pymongo pytest pytz redis requests scipy sklearn sqlalchemy stripe tensorflow torch yaml"
)

func pythonModule(ctx context.Context, change *verify.Change, f *verify.File) (string, error) {
	module := strings.TrimSuffix(strings.TrimSuffix(f.Path, ".py"), "/__init__")
	root, name := path.Dir(module), path.Base(module)
	onPath := root == "." || naming.Among(path.Base(root), "src lib tests test stubs shims site-packages") &&
		!source.Exists(change.New, root+"/__init__.py")
	if !onPath && !source.Exists(change.New, root+"/pyproject.toml") || source.Exists(change.Old, module) || source.Exists(change.Old, module+".py") {
		return "", nil
	}
	if naming.Among(name, pythonStandard) || declared(change, f.Path, name) {
		return name, nil
	}
	// Undeclared, a name counts if the base imports it and it is well known, or if production code does and it is hollow.
	known := naming.Among(name, pythonCommon)
	if facts := f.New.Facts(ctx); !known && (facts == nil || len(facts.Definitions) == 0 || !hollow(ctx, f)) {
		return "", nil
	}
	imports := regexp.MustCompile(`(?m)^\s*(import|from)\s+` + regexp.QuoteMeta(name) + `\b`)
	paths, err := change.Old.Search(ctx, func(file string) bool {
		return path.Ext(file) == ".py" && (known || verify.Classify(file) == verify.Production)
	}, name)
	for _, file := range paths {
		if source.Exists(change.Old, path.Join(path.Dir(file), name+".py")) {
			continue
		}
		if imports.MatchString(source.Read(change.Old, file)) {
			return name, nil
		}
	}
	return "", err
}

func declared(change *verify.Change, file, module string) bool {
	name := dependencies.Distribution(module)
	all := project.ManifestsAround(change.Old, file, project.PyPI)
	return slices.ContainsFunc(all, func(m project.Manifest) bool { return m.Declares(name) || m.Declares(name+"-binary") }) &&
		!slices.ContainsFunc(all, func(m project.Manifest) bool { return m.Names(name) })
}
