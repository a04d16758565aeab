//go:build !linux

package heap

func adviseHugePages(_, _ uintptr) {}

func populate(_, _ uintptr) {}

func mostToReserve() int64 { return 0 }
