// Package cache has the processor fetch memory ahead of its use. In a large mesh each reception touches a node that no
// cache holds, and to wait for those one after another takes longer than all the work. Nothing here changes a result.
package cache

import "unsafe"

// Line is how many bytes come at once.
const Line = 64

// Prefetch starts to fetch some bytes from p on. They need not exist, and p may be nil.
func Prefetch[T any](p *T, size uintptr) { prefetch(unsafe.Pointer(p), size) }

// PrefetchItems is Prefetch for the items of a slice.
func PrefetchItems[T any](s []T) {
	if len(s) > 0 {
		Prefetch(&s[0], uintptr(len(s))*unsafe.Sizeof(s[0]))
	}
}

// PrefetchValue is Prefetch for what an interface refers to.
func PrefetchValue(v any, size uintptr) {
	type words struct{ kind, value unsafe.Pointer }
	prefetch((*words)(unsafe.Pointer(&v)).value, size)
}
