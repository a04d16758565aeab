//go:build !unix

package home

import "os"

// CheckOwner only checks that the directory is there: a user's profile is closed to others already.
func CheckOwner(dir string) error {
	_, err := os.Lstat(dir)
	return err
}
