//go:build !linux

package cache

// UseHugePages does nothing but on Linux.
func UseHugePages[T any](*T) {}
