package transports

import "sync"

// queue holds the writes that wait for one client, up to Backlog bytes.
type queue struct {
	mu       sync.Mutex
	ready    sync.Cond
	writes   [][]byte
	size     int // of writes, and of the batch being written
	dropping bool
	ended    bool
}

func newQueue() *queue {
	q := &queue{}
	q.ready.L = &q.mu
	return q
}

// put adds a write, or drops it whole. It reports the first drop since the queue was last empty.
func (q *queue) put(data []byte) (overflowed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.ended || len(data) == 0:
	case q.size >= Backlog:
		overflowed, q.dropping = !q.dropping, true
	default:
		q.writes = append(q.writes, data)
		q.size += len(data)
		q.ready.Signal()
	}
	return overflowed
}

// take gives back the room of the last batch and waits for the next. That is empty once the queue has ended.
func (q *queue) take(written int) (batch [][]byte, size int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.size -= written
	q.dropping = q.dropping && q.size > 0
	for len(q.writes) == 0 && !q.ended {
		q.ready.Wait()
	}
	batch, q.writes = q.writes, nil
	return batch, q.size
}

// end takes no more writes. Those that wait can still be taken.
func (q *queue) end() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ended = true
	q.ready.Signal()
}
