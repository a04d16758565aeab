package version

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
)

// exact is worked out as the program starts, before a newer build can replace its file.
var exact = func() string {
	version := String()
	if version != "dev" && !strings.HasSuffix(version, "+dirty") {
		return version
	}
	return fmt.Sprintf("%s (build %s)", version, buildOfExecutable())
}()

// Exact is String, with a mark of this very build where that does not say which source it was made from.
func Exact() string { return exact }

func buildOfExecutable() string {
	path, err := os.Executable()
	if err != nil {
		return "unknown"
	}
	file, err := os.Open(path)
	if err != nil {
		return "unknown"
	}
	defer file.Close()
	return buildOf(file)
}

// buildOf hashes the start of an executable. The Go linker puts its build ID there, which is a hash of the whole.
func buildOf(executable io.Reader) string {
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(executable, 64<<10)); err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:4])
}
