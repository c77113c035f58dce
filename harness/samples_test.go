//go:build installs && linux

package harness_test

import "fmt"

// A sample is a tiny project with one real dependency, whose tests want 42 from its source file.
type sample struct {
	files  tree
	source string
	// lock makes the lockfile, and also must pass beside the proposed commands.
	lock string
	also []string
	// commands replace the proposed ones.
	commands []string
}

// nodeSample is a workspace with a command, a path dependency, a lifecycle script, and a dependency that needs its install script.
func nodeSample(protocol, lock string, more tree) sample {
	return sample{source: "packages/answer/index.js", lock: pack("scripted", "touch built.js") + lock, files: tree{
		"package.json": `{"name": "root", "private": true, "workspaces": ["packages/*"],
			"scripts": {"postinstall": "node generate.js", "test": "answer && node check.js"},
			"dependencies": {"answer": "` + protocol + `", "copied": "file:./libs/copied", "scripted": "file:./scripted.tgz"},
			"dependenciesMeta": {"scripted": {"built": true}}}`,
		"generate.js": `require("fs").writeFileSync("generated.js", "")`,
		"check.js": `require("./generated"); require("copied"); require("scripted/built.js"); ` +
			`require("assert").equal(require("answer"), 42)`,
		"packages/answer/package.json": `{"name": "answer", "version": "1.0.0", "bin": "cli.js", "dependencies": {"is-number": "7.0.0"}}`,
		"packages/answer/index.js":     `require("is-number"); module.exports = 42`,
		"packages/answer/cli.js":       "#!/usr/bin/env node\n",
		"libs/copied/package.json":     `{"name": "copied", "version": "1.0.0"}`,
		"libs/copied/index.js":         "",
	}.with(more)}
}

// pack is a script that makes NAME.tgz, an npm package with an install script.
func pack(name, script string) string {
	return fmt.Sprintf(`mkdir package; echo '{"name": %q, "version": "1.0.0", "scripts": {"postinstall": %q}}' >package/package.json
		tar -czf %s.tgz package; rm -r package; `, name, script, name)
}

func pythonSample(lock string, more tree, also ...string) sample {
	return sample{source: "src/answer/__init__.py", lock: lock, also: also, files: tree{
		"src/answer/__init__.py": "import six\nVALUE = 42\n",
		"tests/test_answer.py": "import answer, importlib.metadata\ndef test():\n    assert importlib.metadata.version('answer')\n" +
			"    assert answer.VALUE == 42\n",
	}.with(more)}
}

func sampleProjects() map[string]sample {
	const (
		uv      = `python3 -m pip install --quiet --target "$SCRATCH" uv; "$SCRATCH/bin/uv" `
		project = "[project]\nname = 'answer'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['six']\n"
		tidy    = "; rm -rf node_modules packages/*/node_modules .yarn .pnp.*"
	)
	return map[string]sample{
		"npm": nodeSample("*", "npm install --package-lock-only --ignore-scripts --no-audit", nil),
		"pnpm": nodeSample("workspace:*", "npx --yes pnpm@10 install --lockfile-only --ignore-scripts"+tidy,
			tree{"pnpm-workspace.yaml": "packages: [packages/*]\ndangerouslyAllowAllBuilds: true"}),
		"pnpm-12": {source: "answer.js", lock: "npx --yes --force pnpm@12 install --lockfile-only --ignore-scripts" + tidy, files: tree{
			"package.json": `{"devEngines": {"packageManager": {"name": "pnpm", "version": "^12.0.0", "onFail": "download"}},
				"dependencies": {"is-number": "7.0.0"}, "scripts": {"prepare": "touch made.js", "test": "node check.js"}}`,
			"answer.js": "module.exports = 42", "check.js": `require("./made"); require("is-number"); require("assert").equal(require("./answer"), 42)`,
		}},
		"pylock": pythonSample("", tree{
			"pyproject.toml": project, "pylock.toml": "lock-version = '1.0'\n[[packages]]\nname = 'six'\nversion = '1.16.0'\n",
		}, `python -c 'import six; assert six.__version__ == "1.16.0"'`),
		"yarn": nodeSample("*", "npx --yes yarn@1 install --cache-folder $SCRATCH --ignore-scripts --registry $(npm config get registry)"+tidy, nil),
		"yarn-berry": nodeSample("workspace:*",
			"touch yarn.lock; YARN_NPM_REGISTRY_SERVER=$(npm config get registry) npx --yes -p @yarnpkg/cli-dist@4 yarn install "+
				"--mode=update-lockfile"+tidy, nil),
		"bun": nodeSample("workspace:*", "npx --yes bun@1 install --lockfile-only --ignore-scripts"+tidy, nil),
		"uv": pythonSample(uv+"lock", tree{
			"pyproject.toml": project +
				"[dependency-groups]\ntest = ['pytest']\n[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n",
		}, "uv run pytest"),
		"poetry": pythonSample(`export POETRY_VIRTUALENVS_CREATE=false; `+uv+"tool run poetry lock", tree{
			"pyproject.toml": "[tool.poetry]\nname = 'answer'\nversion = '1'\n[tool.poetry.dependencies]\npython = '^3.10'\nsix = '*'\n" +
				"[tool.poetry.group.dev.dependencies]\npytest = '*'\n[build-system]\nrequires = ['poetry-core']\nbuild-backend = 'poetry.core.masonry.api'\n",
		}, "poetry run pytest"),
		"pyproject": pythonSample("", tree{"pyproject.toml": project + "[project.optional-dependencies]\ntest = ['pytest']\n"}),
		"requirements": pythonSample("", tree{
			"setup.py":         "from setuptools import setup\nsetup(name='answer', version='1', package_dir={'': 'src'}, packages=['answer'])\n",
			"requirements.txt": "six==1.16.0\n", "requirements-dev.txt": "-r requirements.txt\n-e .\n",
		}),
		"go": {source: "answer.go", lock: "go mod tidy", files: tree{
			"go.mod":         "module example.com/answer\ngo 1.22\nrequire github.com/agnivade/levenshtein v1.2.1\n",
			"answer.go":      "package answer\nimport _ \"github.com/agnivade/levenshtein\"\nconst Value = 42\n",
			"answer_test.go": "package answer\nimport \"testing\"\nfunc Test(t *testing.T) { if Value != 42 { t.Fatal(Value) } }\n",
		}},
		"cargo": {source: "answer/src/lib.rs", lock: `here=$PWD; cd "$SCRATCH"; cargo generate-lockfile --manifest-path "$here/Cargo.toml"`, files: tree{
			"Cargo.toml":            "[workspace]\nmembers = ['answer']\nresolver = '2'\n",
			"rust-toolchain.toml":   "[toolchain]\nchannel = 'stable'\n",
			"answer/Cargo.toml":     "[package]\nname = 'answer'\nversion = '1.0.0'\nedition = '2021'\n[dependencies]\nitoa = '1'\n[[test]]\nname = 'value'\n",
			"answer/src/lib.rs":     "pub fn value() -> String { itoa::Buffer::new().format(42).into() }\n",
			"answer/tests/value.rs": "#[test] fn value() { assert_eq!(answer::value(), \"42\") }\n",
		}},
		"maven": {source: "src/main/java/Answer.java", lock: "mvn -q -N wrapper:wrapper", also: []string{"sh mvnw --version"}, files: tree{
			"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>com.example</groupId><artifactId>answer</artifactId><version>1</version>
				<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
				<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version>` +
				`<scope>test</scope></dependency></dependencies></project>`,
			"src/main/java/Answer.java": "class Answer { static int value() { return 42; } }",
			"src/test/java/AnswerTest.java": "public class AnswerTest { @org.junit.Test public void value() { " +
				"org.junit.Assert.assertEquals(42, Answer.value()); } }",
		}},
	}
}
