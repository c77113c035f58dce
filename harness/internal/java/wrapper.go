package java

import (
	"crypto/md5"
	"fmt"
	"math/big"
	"path"
	"strings"
)

// property returns a value of a .properties file, or "".
func property(text, key string) string {
	for line := range strings.Lines(text) {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(name) == key {
			return strings.ReplaceAll(strings.TrimSpace(value), `\`, "")
		}
	}
	return ""
}

// wrapperFolders returns the names under which wrappers keep the archive at address: its own, then Gradle's hash of the address, then Maven's.
func wrapperFolders(address string) []string {
	sum := md5.Sum([]byte(address))
	var javaHash uint32
	for _, c := range address {
		javaHash = 31*javaHash + uint32(c)
	}
	return []string{strings.TrimSuffix(path.Base(address), ".zip"), new(big.Int).SetBytes(sum[:]).Text(36), fmt.Sprintf("%x", javaHash)}
}
