package local

import (
	"context"
	"maps"

	"github.com/nomarmy/nomarmy/sandbox/local/internal/jail"
)

func startJail(ctx context.Context, b *Backend, p plan) (machine, error) {
	view, user := b.view(), jail.User()
	config := jail.Config{
		Folders: []jail.Folder{{Path: "/var/tmp"}},
		Binds:   view.Binds, Shown: p.shown, Links: view.Links, Masks: view.Masks, Files: view.Machine(user.UID, user.GID),
		Diff: p.diff, Date: p.date, Limits: p.limits,
	}
	for path := range folders {
		config.Folders = append(config.Folders, jail.Folder{Path: path, Layers: p.layers[path], Source: p.sources[path]})
	}
	for path, source := range p.sources {
		if folders[path] == "" {
			config.Folders = append(config.Folders, jail.Folder{Path: path, Source: source})
		}
	}
	for _, name := range p.hosts {
		config.Files["/etc/hosts"] += "127.0.0.1 " + name + "\n"
	}
	maps.Copy(config.Files, p.files)
	return jail.Start(ctx, config)
}
