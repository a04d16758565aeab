//go:build !linux

package heap

func adviseHugePages(_, _ uintptr) {}

func populate(_, _ uintptr) {}
