//go:build !linux || !(amd64 || arm64)

package preload

import "errors"

// child is never made here, since Check refuses every program.
type child struct{ page *page }

func startChild(Config) (*child, error) { return nil, errors.ErrUnsupported }
func hasCapabilities(string) bool       { return false }
func filter() []byte                    { return nil }

func (*child) takeTurns() error     { return errors.ErrUnsupported }
func (*child) fail(err error) error { return err }
func (*child) stop()                {}
