package java

import (
	"crypto/md5"
	"fmt"
	"math/big"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// linkGradleWrapper lays the Gradle on PATH where the wrapper looks for its download, which is under a hash of the address.
func linkGradleWrapper(address string) string {
	sum := md5.Sum([]byte(address))
	return "set -- " + shell.Quote(strings.TrimSuffix(path.Base(address), ".zip"), new(big.Int).SetBytes(sum[:]).Text(36)) + `
dist="$GRADLE_USER_HOME/wrapper/dists/$1/$2"
mkdir -p "$dist" && ln -sfn "$(dirname "$(realpath "$(command -v gradle)")")/.." "$dist/gradle" && touch "$dist/$1.zip.ok"`
}

func mavenAddress(r install.Request, dir string) string {
	return property(r.Text(path.Join(dir, ".mvn/wrapper/maven-wrapper.properties")), "distributionUrl")
}

// mavenWrapper does the same for the mvnw that is only a script. The older kind has a jar that fetches Maven from a Maven repository.
func mavenWrapper(r install.Request, dir string) (step install.Step, needed bool) {
	address := mavenAddress(r, dir)
	step = install.Step{Name: "the Maven wrapper", Manager: install.Maven, Phase: install.Build, Dir: dir}
	if !strings.Contains(r.Text(path.Join(dir, "mvnw")), "hash_string") {
		step.Script, step.Inputs = "sh mvnw --version", r.Inputs(append(r.Glob(dir, ".mvn/wrapper/*"), path.Join(dir, "mvnw"))...)
		return step, address != "" && slices.ContainsFunc(r.Uses, func(use install.Use) bool { return use.Name == "mvnw" })
	}
	var hash uint32
	for _, c := range address {
		hash = 31*hash + uint32(c)
	}
	step.Script = "set -- " + shell.Quote(strings.TrimSuffix(path.Base(address), "-bin.zip"), fmt.Sprintf("%x", hash)) + `
mkdir -p "$MAVEN_USER_HOME/wrapper/dists/$1"
ln -sfn "$(mvn --batch-mode --version | sed -n 's/^Maven home: //p')" "$MAVEN_USER_HOME/wrapper/dists/$1/$2"`
	return step, address != ""
}
