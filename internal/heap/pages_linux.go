package heap

import "syscall"

// adviseHugePages asks for huge pages where the block is, also once it is freed. A kernel may well refuse.
func adviseHugePages(block []byte) { _ = syscall.Madvise(block, syscall.MADV_HUGEPAGE) }
