// Package meshbenchv1 is the API and the fixture schema, generated from the .proto files beside it.
package meshbenchv1
