package services_test

import (
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/services"
)

func TestOnlyOfficialServersHaveStandIns(t *testing.T) {
	for _, c := range []struct {
		container sandbox.Container
		want      string
	}{
		{sandbox.Container{Image: "postgres:16.2-alpine"}, "postgresql=16"},
		{sandbox.Container{Image: "docker.io/library/postgres:13@sha256:00"}, "postgresql=13"},
		{sandbox.Container{Image: "postgres", Command: []string{"-c", "fsync=off"}}, "postgresql"},
		{sandbox.Container{Image: "redis:alpine3.20"}, "redis-server"},
		{sandbox.Container{Image: "mysql:8.0.36"}, "mysql-server=8.0 mysql-client=8.0 tzdata tzcode"},
		{sandbox.Container{Image: "mysql:8.4"}, "mysql-server=8 mysql-client=8 tzdata tzcode"},
		{sandbox.Container{Image: "postgres@sha256:00"}, ""},
		{sandbox.Container{Image: "bitnami/redis:7"}, ""},
		{sandbox.Container{Image: "mariadb:11"}, ""},
		{sandbox.Container{Image: "redis:7", Command: []string{"sh", "-c", "true"}}, ""},
		{sandbox.Container{Image: "redis:7", Entrypoint: []string{"redis-sentinel"}}, ""},
		{sandbox.Container{Image: "postgres:16", Env: map[string]string{"POSTGRES_DB": "a\nb"}}, ""},
	} {
		found, ok := services.WithoutEngine([]services.Service{{Name: "db", Container: &c.container}})
		if ok != (c.want != "") || ok && (found.Servers[0].Conda != c.want || len(services.Images(found.Services)) > 0) {
			t.Errorf("%+v gave %+v, want %q", c.container, found.Servers, c.want)
		}
	}
}
