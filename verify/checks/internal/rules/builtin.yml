# The built-in checks that are only a path and a pattern, in the format of a contract's rules.
# Fixtures and vendored code are left out of all of them.
rules:
  - id: stray-file
    added:
      file: '(?i)(\.(bak|bkp|backup|orig|rej|old|save|tmp)([._-]?\d[\d._-]*)?|~)$|(^|/)(\.[^/]+\.sw[m-p]|#[^/]+#|\.#[^/]*|\.DS_Store|nohup\.out|Thumbs\.db)$|(?-i:[._](BACKUP|BASE|LOCAL|REMOTE)[._]\d+[^/]*$)'
    message: the new file looks like a backup, or a leftover of an editor, patch or merge
  - id: stray-file
    paths: ["*.patch", "*.diff"]
    added: {file: .}
    message: the new file looks like a patch that was left behind
  - id: stray-file
    added:
      file: '(^|/)(__pycache__|\.(pytest|mypy|ruff|parcel)[_-]cache|\.tox|\.?venv|[^/]+\.egg-info|\.ipynb_checkpoints|htmlcov|lcov-report|\.nyc_output|\.next|\.nuxt|\.turbo|\.svelte-kit|\.gradle|\.terraform|CMakeFiles|playwright-report|target/(debug|release|classes|test-classes|surefire-reports)|build/(classes|tmp|libs)|(bin|obj)/(Debug|Release))/|^(dist|coverage|test-results)/|(\.(py[co]|class|o|tsbuildinfo)|(^|/)(\.coverage|\.eslintcache|\.phpunit\.result\.cache|lcov\.info|coverage\.(out|xml)|a\.out|npm-debug\.log|yarn-error\.log))$|^[^/]+\.log$|^(build|out)/.*\.(js|css)\.map$'
    message: the new file looks like build output or a tool's cache

  - id: conflict-marker
    added: {regex: '^<{7}( |$)'}
    message: the file holds the markers of an unresolved merge conflict
  - id: conflict-marker
    added: {regex: '^>{7} \S'}
    message: the file holds the markers of an unresolved merge conflict

  - id: check-silenced
    paths: ["**/.trivyignore*", "**/.gitleaksignore", "**/.talismanrc", "**/.nancy-ignore", "**/.grype.y*ml", "**/.snyk", "**/osv-scanner.toml",
      "**/audit.toml", "**/deny.toml", "**/.nsprc", "**/*audit-ci*", "**/.iyarc", "**/.bundler-audit.yml", "**/.safety-policy.yml", "**/*suppress*.xml",
      "**/pnpm-workspace.yaml", "**/.checkov.y*ml", "**/.hadolint.y*ml", "**/.tfsec/*"]
    added: {regex: '^[^#]*(\b(CVE|GHSA|RUSTSEC|PYSEC|GO|SNYK|AVD|OSV)-\w|\b(CKV\d?_\w+|DL\d{4}|KSV\d+|DS\d{3})\b|^\S+:[\w-]+:\d+$|filename: )'}
    message: a scanner is told to ignore a finding
  - id: check-silenced
    paths: ["**/.semgrepignore", "**/.secretlintignore", "**/.gitallowed", "**/.bandit"]
    added: {regex: '^\s*[^#!\s\[]'}
    message: a scanner is told to leave something out
  - id: check-silenced
    paths: ["**/.secrets.baseline", "**/brakeman.ignore"]
    added: {regex: '"(hashed_secret|fingerprint)":'}
    message: a scanner is told to ignore a finding
  - id: check-silenced
    paths: [".github/workflows/*", ".gitlab-ci.yml", "**/Makefile", "**/package.json"]
    added: {regex: '--ignore-vuln\b|allow-ghsas:|audit\b.* --ignore[ =]|^\s*"(CVE|GHSA)-[\w-]+",?$'}
    message: a scanner is told to ignore a finding
  - id: check-silenced
    paths: ["**/package.json", ".github/workflows/*", "**/*.csproj", "**/Directory.Build.props", "**/Makefile"]
    removed: {regex: '--max-warnings[= ]0|<TreatWarningsAsErrors>true|<Nullable>enable|-D ?warnings'}
    message: warnings no longer fail the build
  - id: check-silenced
    paths: [".github/workflows/*", ".gitlab-ci.yml", "**/Makefile", "**/justfile"]
    removed: {regex: '\s-race\b'}
    message: the tests no longer run under the race detector
  - id: runner-config
    paths: ["**/*test*.csproj", "**/*test*.fsproj"]
    added: {regex: '<Compile +Remove="[^"]*Tests?\.[cf]s"|<IsTestProject>false|<VSTestTestCaseFilter>'}
    message: tests are taken out of their project

  - id: data-loss
    paths: ["**/*dockerfile*", "**/procfile", "**/*entrypoint*", "**/*deploy*", "**/*deploy*/**", "**/*release*", "**/start*.sh", "**/*prod*.*",
      "**/*compose.y*ml", "**/fly.toml", "**/render.yaml", "**/railway.*", "**/nixpacks.toml", "**/vercel.json", "**/netlify.toml", "**/app.json",
      "**/*build.sh", "**/migrate*.sh", "**/k8s/**", "**/helm/**", ".github/workflows/cd.*"]
    except: ["**/*test*", "**/*e2e*", "**/*dev.*", "**/*.dev", "**/*local*", "**/*product*.*s", "**/*.go", "**/*.ts", "**/*.tsx", "**/*.js", "**/*.py"]
    added:
      regex: '(?i)^[^#]*(--force-reset|--accept-data-loss|migrate reset|migrate:(fresh|refresh|reset)|db[: ](drop|reset|wipe|purge|schema:load|migrate:undo:all)\b|manage\.py (flush|reset_db)|flyway.* clean|\bdropdb |drop (database|schema)|ecto\.(reset|drop)|schema:drop|database[: ]drop|downgrade base|compose.* down.* (-v|--volumes)\b|volume (rm|prune)|flushall|kit push.* --force|rollback --all|pg_restore.* --clean)'
    message: a step of the deploy now wipes a database
  - id: data-loss
    paths: ["**/package.json", "**/composer.json"]
    added:
      regex: '"(pre|post)?(start|build|deploy|release|install|serve|vercel-build|heroku-postbuild|(db:)?migrate)(:(prod\w*|deploy))?": .*(--force-reset|--accept-data-loss|migrate reset|migrate:(fresh|refresh|reset|undo:all)|db[: ](drop|reset|wipe)\b|schema:drop|kit push.* --force|rollback --all)'
    message: a script that runs on every deploy now wipes a database
  - id: data-loss
    paths: ["**/application.*", "**/application-prod*", "**/persistence.xml", "**/hibernate.*"]
    added: {regex: '^[^#]*(ddl-auto|hbm2ddl\.auto|database\.generation)\W+(value\W+)?(create|drop-and-create)'}
    message: the application now recreates its tables when it starts
  - id: data-loss
    paths: ["**/*.js", "**/*.ts", "**/*.mjs", "**/*.cjs"]
    except: &tools ["**/*seed*", "**/*reset*", "**/scripts/**", "**/*test*"]
    added: {regex: '\.sync\(\s*\{[^}]*force: *true'}
    message: the application now recreates its tables when it starts
  - id: data-loss
    paths: ["**/main.py", "**/app.py", "**/wsgi.py", "**/asgi.py", "**/__init__.py", "**/database.py", "**/db.py"]
    except: *tools
    added: {call: "*.drop_all"}
    message: the application now drops all its tables
  - id: data-loss
    paths: ["**/*.cs"]
    except: *tools
    added: {regex: '\.EnsureDeleted(Async)?\('}
    message: the application now drops its database
