//go:build linux

package ble_test

import (
	"os"
	"path/filepath"
	"testing"
)

// The sample is what meshbench 0.1.0 keeps while it serves Alice, and so leaves behind if it is killed.
func TestSettingsThatTheFirstReleaseSavedArePutBack(t *testing.T) {
	f, o := newFake(t), options(t)
	must(t, os.CopyFS(o.Dir, os.DirFS(filepath.Join("testdata", "0.1.0"))))
	f.set("Alias", "MSIM-Alice")
	f.set("Pairable", true)
	o.Name = "MSIM-Bob"
	p, _ := serve(t, o)
	must(t, p.Close())
	awaitState(t, f, "my laptop false ")
}
