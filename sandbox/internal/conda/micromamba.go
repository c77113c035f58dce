package conda

import (
	"archive/tar"
	"bytes"
	"compress/bzip2"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

const (
	archiveName = "micromamba-2.9.0-0.tar.bz2"
	// maxArchive is well above the archive's 7 MB.
	maxArchive      = 32 << 20
	downloadTimeout = 10 * time.Minute
)

// release gives the channel's folder and the archive's checksum for a processor.
func release(arch string) (platform, sum string) {
	switch arch {
	case "amd64":
		return "linux-64", "8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd"
	case "arm64":
		return "linux-aarch64", "e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f"
	}
	return "", ""
}

// Micromamba returns the program for Linux on arch, as a file for CacheDir. The host never runs it.
func Micromamba(ctx context.Context, cache *store.Store, channel, arch string) (sandbox.File, error) {
	file := sandbox.File{Path: path.Base(Program), Mode: 0o755}
	platform, sum := release(arch)
	if sum == "" {
		return file, fmt.Errorf("there is no micromamba for %s", arch)
	}
	entry, err := cache.Get(ctx, store.Toolchains, sum, func(dir string) (time.Duration, error) {
		program, err := download(ctx, channel+"/"+platform+"/"+archiveName, sum)
		if err != nil {
			return 0, err
		}
		return 0, os.WriteFile(filepath.Join(dir, file.Path), program, 0o600)
	})
	if err != nil {
		return file, err
	}
	defer entry.Release()
	file.Data, err = os.ReadFile(filepath.Join(entry.Dir, file.Path))
	return file, err
}

func download(ctx context.Context, url, want string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	archive, err := io.ReadAll(io.LimitReader(response.Body, maxArchive))
	if err != nil {
		return nil, err
	}
	if got := sha256.Sum256(archive); hex.EncodeToString(got[:]) != want {
		return nil, fmt.Errorf("%s has the checksum %x, not %s", url, got, want)
	}
	for files := tar.NewReader(bzip2.NewReader(bytes.NewReader(archive))); ; {
		header, err := files.Next()
		if err != nil {
			return nil, &fs.PathError{Op: "unpack", Path: url, Err: err}
		}
		if header.Name == "bin/micromamba" {
			return io.ReadAll(files)
		}
	}
}
