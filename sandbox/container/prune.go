package container

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/volume"

	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

// startGrace is how long a live process may take to start a container that it created.
const startGrace = 15 * time.Minute

// Pruned counts what [Backend.Prune] removed.
type Pruned struct {
	Containers, Images int
}

// Prune removes the containers that a crash left, and this cache folder's
// images that were last used more than olderThan ago. It leaves every running
// sandbox, and every image that an open backend has used.
func (b *Backend) Prune(ctx context.Context, olderThan time.Duration) (Pruned, error) {
	containers, err := b.pruneContainers(ctx)
	cutoff := time.Now().Add(-olderThan)
	images, imageErr := b.pruneImages(ctx, cutoff)
	return Pruned{Containers: containers, Images: images}, errors.Join(err, imageErr, b.pruneVolumes(ctx, cutoff), b.files.Prune(ctx, cutoff))
}

// evict removes the least recently used images and volumes that are past the cache's size.
func (b *Backend) evict(ctx context.Context) {
	type use struct {
		at    time.Time
		bytes int64
	}
	var all []use
	records, _ := os.ReadDir(b.records)
	for _, record := range records {
		var l layer
		if info, err := record.Info(); err == nil && readJSON(filepath.Join(b.records, record.Name()), &l) == nil {
			all = append(all, use{info.ModTime(), l.Bytes})
		}
	}
	slices.SortFunc(all, func(x, y use) int { return y.at.Compare(x.at) })
	room := cmp.Or(b.options.CacheBytes, store.DefaultBytes)
	for _, u := range all {
		room -= u.bytes
		if room < 0 {
			// Tidying up is not what the caller asked for, and Prune reports its faults.
			_, _ = b.pruneImages(ctx, u.at)
			_ = b.pruneVolumes(ctx, u.at)
			return
		}
	}
}

func (b *Backend) pruneVolumes(ctx context.Context, cutoff time.Time) error {
	all, err := b.api.VolumeList(ctx, volume.ListOptions{Filters: filters.NewArgs(filters.Arg("label", storeLabel+"="+b.store))})
	for _, found := range all.Volumes {
		err = errors.Join(err, b.pruneVolume(ctx, found.Name, found.Labels[keyLabel], cutoff))
	}
	return err
}

func (b *Backend) pruneVolume(ctx context.Context, name, key string, cutoff time.Time) error {
	lock := b.useLock(key)
	if free, err := lock.TryLock(); !free {
		return err
	}
	defer lock.Close()
	record := filepath.Join(b.records, key+".json")
	if info, err := os.Stat(record); err == nil && info.ModTime().After(cutoff) {
		return nil
	}
	if err := b.api.VolumeRemove(ctx, name, false); err != nil && !errdefs.IsNotFound(err) && !errdefs.IsConflict(err) {
		return err
	}
	return os.RemoveAll(record)
}

// pruneContainers may leave the running ones alone, as they end with their owners.
func (b *Backend) pruneContainers(ctx context.Context) (count int, err error) {
	all, err := b.api.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", storeLabel))})
	for _, c := range all {
		// A user's own container from one of our images has the label too.
		ours := slices.ContainsFunc(c.Names, func(name string) bool { return strings.HasPrefix(name, "/"+namePrefix) })
		ended := slices.Contains([]string{"exited", "stopped", "dead"}, c.State)
		abandoned := slices.Contains([]string{"created", "configured"}, c.State) && time.Since(time.Unix(c.Created, 0)) > startGrace
		if !ours || !ended && !abandoned {
			continue
		}
		if failure := b.removeContainer(ctx, c.ID, false); failure != nil {
			err = errors.Join(err, failure)
		} else {
			count++
		}
	}
	return count, err
}

func (b *Backend) pruneImages(ctx context.Context, cutoff time.Time) (count int, err error) {
	all, err := b.api.ImageList(ctx, image.ListOptions{Filters: filters.NewArgs(filters.Arg("label", storeLabel+"="+b.store))})
	if err != nil || len(all) == 0 {
		return 0, err
	}
	if err := os.MkdirAll(b.records, 0o700); err != nil {
		return 0, err
	}
	// Children go before their parents.
	slices.SortFunc(all, func(x, y image.Summary) int { return cmp.Compare(y.Created, x.Created) })
	for _, found := range all {
		for _, tag := range found.RepoTags {
			removed, failure := b.pruneImage(ctx, tag, found, cutoff)
			err = errors.Join(err, failure)
			if removed {
				count++
			}
		}
	}
	return count, err
}

func (b *Backend) pruneImage(ctx context.Context, tag string, found image.Summary, cutoff time.Time) (bool, error) {
	name, ours := strings.CutPrefix(tag, repository+":")
	if !ours {
		return false, nil
	}
	key, _, _ := strings.Cut(name, "-")
	lock := b.useLock(key)
	if free, err := lock.TryLock(); !free {
		return false, err
	}
	defer lock.Close()
	record := filepath.Join(b.records, key+".json")
	// An image that a rebuild replaced counts as unused since it was made.
	var current layer
	used := time.Unix(found.Created, 0)
	if info, err := os.Stat(record); err == nil && readJSON(record, &current) == nil && current.ID == found.ID {
		used = info.ModTime()
	}
	if used.After(cutoff) {
		return false, nil
	}
	_, err := b.api.ImageRemove(ctx, tag, image.RemoveOptions{PruneChildren: true})
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) {
		return false, nil // It is gone, or a container uses it.
	} else if err != nil {
		return false, err
	}
	if current.ID == found.ID {
		err = os.Remove(record)
	}
	return true, err
}
