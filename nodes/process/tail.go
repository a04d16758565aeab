package process

import (
	"slices"
	"strings"
	"sync"
)

// Tail keeps the end of a stream. Any goroutine may use it.
type Tail struct {
	mu   sync.Mutex
	data []byte
}

const tailSize = 400

// Write never fails.
func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data[max(0, len(data)-tailSize):]...)
	t.data = slices.Delete(t.data, 0, max(0, len(t.data)-tailSize))
	return len(data), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.data))
}
