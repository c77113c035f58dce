package sandboxtest

import (
	"testing"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/services"
)

// RunServers tests [sandbox.Recipe.Servers] with the stand-ins for three databases. It downloads from conda-forge.
func RunServers(t *testing.T, backend sandbox.Backend) {
	t.Helper()
	const password = `it's "$(odd)" \`
	for _, c := range []struct {
		container    sandbox.Container
		health       services.Health
		script, want string
	}{
		{
			sandbox.Container{Image: "postgres:16-alpine", Command: []string{"postgres", "-c", "max_connections=42"}, Env: map[string]string{
				"POSTGRES_USER": "my app", "POSTGRES_PASSWORD": password, "POSTGRES_DB": "shop",
			}},
			services.Health{Script: `pg_isready -U "$POSTGRES_USER"`},
			`ask() { psql -h db -U 'my app' shop -qAt -c "$1"; }; ask 'CREATE TABLE t (a text)'
			ask 'SHOW max_connections'; ask "SELECT current_setting('server_version_num')::int / 10000"
			test ! -e /usr/share/i18n/locales/en_US || test "$(ask "SELECT 'a' < 'B'")" = t`, "42\n16\n",
		},
		{
			sandbox.Container{Image: "mysql:8.4", Env: map[string]string{
				"MYSQL_ROOT_PASSWORD": "top", "MYSQL_USER": "app", "MYSQL_PASSWORD": password, "MYSQL_DATABASE": "my_shop",
			}},
			services.Health{Argv: []string{"mysqladmin", "ping", "-h", "localhost", "-uroot", "-ptop"}},
			`! mysql -h db -u app -e 'SELECT 1' 2>/dev/null; MYSQL_PWD=top mysql -h db -u root -e 'CREATE DATABASE more'
			MYSQL_PWD=$PASSWORD mysql -h db -u app my_shop -Ne "CREATE TABLE t (a int); SELECT CONVERT_TZ('2020-01-01', 'UTC', 'Asia/Tokyo')"`,
			"2020-01-01 09:00:00\n",
		},
		{
			sandbox.Container{Image: "redis:7", Command: []string{"--requirepass", password}},
			services.Health{},
			`REDISCLI_AUTH=$PASSWORD redis-cli -h db incr runs`, "1\n",
		},
	} {
		t.Run(c.container.Image, func(t *testing.T) {
			found, _ := services.WithoutEngine([]services.Service{{Name: "db", Container: &c.container, Health: c.health}})
			env := suite{backend: backend}.prepare(t, sandbox.Recipe{Servers: found.Servers})
			// The second run shows that the first one's data is gone.
			for range 2 {
				box := start(t, env, sandbox.Spec{Hosts: []string{"db"}, Env: map[string]string{"PASSWORD": password}})
				group := services.NewGroup(t.Context(), box.(sandbox.Network))
				if err := group.Start(2*time.Minute, found.Services...); err != nil {
					t.Errorf("%v\n%v", err, group.Logs())
				}
				expect(t, box, "PATH="+found.Servers[0].Prefix()+"/bin:$PATH; "+c.script, c.want)
				group.Close()
			}
		})
	}
}
