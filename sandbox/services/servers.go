package services

import (
	"cmp"
	"fmt"
	"strings"
)

// quoted writes SQL's kind of literal, in which the quote is doubled.
func quoted(quote, text string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}

func postgres() server {
	// The image sorts as en_US does, which takes that locale or its source. Failing both, ICU's comes nearest, where the package has it.
	const create = `if [ -e "$PREFIX/locale/en_US.utf8/LC_COLLATE" ]; then export LOCPATH="$PREFIX/locale"; fi
create() {
	dir=$1; shift; set -- --pgdata "$dir" --username postgres --auth trust --encoding UTF8 --no-sync "$@"
	initdb --locale en_US.utf8 "$@" 2>/dev/null || initdb --locale-provider icu --icu-locale en-US-u-ka-shifted "$@" 2>/dev/null || initdb "$@"
}
`
	return server{
		image: "postgres", program: "postgres", title: "PostgreSQL", port: 5432,
		packages: func(major, _ string) (string, string) { return pinned(major, "postgresql"), major },
		template: `mkdir -p "$PREFIX/locale"; localedef -i en_US -f UTF-8 "$PREFIX/locale/en_US.utf8" 2>/dev/null || :
` + create + `create "$PREFIX/template"`,
		start: create + `export PGDATA="$DATA"
if [ -n "${POSTGRES_INITDB_ARGS:-}" ]; then eval 'create "$DATA"' "$POSTGRES_INITDB_ARGS"; else cp -R "$PREFIX/template/." "$DATA"; fi
printf '%s\n' "$SQL" | postgres --single -F -c exit_on_error=on postgres >/dev/null
exec postgres -c fsync=off -c timezone="${TZ:-UTC}" "$@"`,
		statements: func(env map[string]string) (all []string) {
			user := cmp.Or(env["POSTGRES_USER"], "postgres")
			if user != "postgres" {
				all = append(all, "CREATE ROLE "+quoted(`"`, user)+" SUPERUSER CREATEDB CREATEROLE REPLICATION BYPASSRLS LOGIN")
			}
			if password := env["POSTGRES_PASSWORD"]; password != "" {
				all = append(all, "ALTER ROLE "+quoted(`"`, user)+" PASSWORD "+quoted("'", password))
			}
			if database := cmp.Or(env["POSTGRES_DB"], user); database != "postgres" {
				all = append(all, "CREATE DATABASE "+quoted(`"`, database)+" OWNER "+quoted(`"`, user))
			}
			return all
		},
	}
}

func mysql() server {
	// A small log keeps the template quick to copy. The image loads the time zones too, and MySQL misreads their slim form.
	const create = `run() { mysqld --no-defaults --loose-innodb-redo-log-capacity=16M --innodb-use-native-aio=OFF --loose-mysqlx=OFF "$@"; }
create() {
	dir=$1; shift; zones=$(mktemp)
	zic -b fat -d "$zones.d" "$PREFIX/share/zoneinfo/tzdata.zi"
	{ echo 'USE mysql;'; mysql_tzinfo_to_sql "$zones.d" 2>/dev/null; } >"$zones"
	run --datadir="$dir" "$@" --initialize-insecure --init-file="$zones"
}
`
	return server{
		image: "mysql", program: "mysqld", title: "MySQL", port: 3306,
		packages: func(major, minor string) (string, string) {
			// 8.4 dropped options and a way to log in that users of 8.0 rely on.
			if major == "8" && minor == "0" {
				major = "8.0"
			}
			return pinned(major, "mysql-server", "mysql-client") + " tzdata tzcode", major
		},
		template: create + `create "$PREFIX/template"`,
		start: create + `case "$*" in
*lower?case?table?names*) create "$DATA/data" "$@" ;;
*) cp -R "$PREFIX/template" "$DATA/data" ;;
esac
printf '%s\n' "$SQL" >"$DATA/start.sql"
run --datadir="$DATA/data" --init-file="$DATA/start.sql" --skip-name-resolve --innodb-flush-log-at-trx-commit=0 --sync-binlog=0 "$@"`,
		statements: mysqlStatements,
	}
}

func mysqlStatements(env map[string]string) []string {
	text := func(name string) string { return quoted("'", strings.ReplaceAll(env[name], `\`, `\\`)) }
	all := []string{
		fmt.Sprintf("ALTER USER 'root'@'localhost' IDENTIFIED BY %s;", text("MYSQL_ROOT_PASSWORD")),
		fmt.Sprintf("CREATE USER 'root'@'%%' IDENTIFIED BY %s;", text("MYSQL_ROOT_PASSWORD")),
		"GRANT ALL ON *.* TO 'root'@'%' WITH GRANT OPTION;",
	}
	database := env["MYSQL_DATABASE"]
	if database != "" {
		all = append(all, "CREATE DATABASE IF NOT EXISTS "+quoted("`", database)+";")
	}
	if env["MYSQL_USER"] == "" || env["MYSQL_USER"] == "root" || env["MYSQL_PASSWORD"] == "" {
		return all
	}
	all = append(all, fmt.Sprintf("CREATE USER %s@'%%' IDENTIFIED BY %s;", text("MYSQL_USER"), text("MYSQL_PASSWORD")))
	if database != "" {
		// In a grant, an underscore is a wildcard.
		all = append(all, fmt.Sprintf("GRANT ALL ON %s.* TO %s@'%%';", quoted("`", strings.ReplaceAll(database, "_", `\_`)), text("MYSQL_USER")))
	}
	return all
}

func redis() server {
	return server{
		image: "redis", program: "redis-server", title: "Redis", port: 6379,
		packages: func(major, _ string) (string, string) { return pinned(major, "redis-server"), major },
		start:    `cd "$DATA"; exec redis-server "$@"`,
	}
}
