package terrain

import (
	"os"
	"slices"
	"sync"
	"time"
)

const (
	cacheBytes = 256 << 20
	cacheLife  = 5 * time.Minute
)

// Cache keeps the tiles that were last used, for as long as their files do not change, and drops them all once it
// lies idle. The zero value is ready, and several goroutines may use it. A nil Cache keeps nothing.
type Cache struct {
	mu     sync.Mutex
	recent []cached // the oldest first
	idle   *time.Timer
}

type cached struct {
	file os.FileInfo
	cell Cell
	tile *tile
}

func (c *Cache) read(file string, info os.FileInfo, cell Cell) (*tile, error) {
	if c == nil {
		return readTile(file, info, cell)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.recent, func(kept cached) bool { return kept.cell == cell && unchanged(kept.file, info) })
	if i >= 0 {
		found := c.recent[i]
		c.recent = slices.Delete(c.recent, i, i+1)
		c.keep(found)
		return found.tile, nil
	}
	t, err := readTile(file, info, cell)
	if err == nil {
		c.keep(cached{info, cell, t})
	}
	return t, err
}

func unchanged(before, now os.FileInfo) bool {
	return os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

func (c *Cache) keep(newest cached) {
	c.recent = append(c.recent, newest)
	bytes := 0
	for i, kept := range slices.Backward(c.recent) {
		bytes += len(kept.tile.data)
		if bytes > cacheBytes {
			c.recent = slices.Delete(c.recent, 0, i+1)
			break
		}
	}
	if c.idle != nil {
		c.idle.Stop()
	}
	c.idle = time.AfterFunc(cacheLife, c.drop)
}

func (c *Cache) drop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent = nil
}
