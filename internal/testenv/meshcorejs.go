package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// MeshCoreJS returns the directory of meshcore.js's modules, which a page can import as they are.
func MeshCoreJS(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Root(), ".tools", "node", "node_modules", "@liamcottle", "meshcore.js", "src")
	if _, err := os.Stat(dir); err != nil {
		Missing(t, "the npm clients are not installed; run `make tools`")
	}
	return dir
}
