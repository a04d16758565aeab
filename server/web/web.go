// Package web is the daemon's page: its source in src/, and the bundle that `npm run build` makes of it in dist/.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var bundle embed.FS

// Files returns the page's files, with index.html at the top.
func Files() fs.FS {
	files, _ := fs.Sub(bundle, "dist") // the name is valid
	return files
}
