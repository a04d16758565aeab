// Package meshbenchv1 is the API and the fixture schema, generated from the .proto files beside it.
package meshbenchv1

import "embed"

// Sources holds the .proto files, for their comments, which generated code leaves out.
//
//go:embed *.proto
var Sources embed.FS
