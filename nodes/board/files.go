package board

import (
	"bytes"
	"fmt"
	"io/fs"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/board/littlefs"
	"github.com/meshbenchd/meshbench/nodes/board/nor"
)

// Where Adafruit's Arduino core has its file system.
const (
	volumeAddress = 0xED000
	volumeSize    = 7 * nor.PageSize
)

// Files returns the small files of the firmware's own file system, such as its key. Writing one replaces it if it is
// there with that size, and otherwise makes a new file system with that file alone. The firmware must then be restarted.
func (n *Node) Files() nodes.Flash { return files{n.config.Flash, n} }

type files struct {
	nodes.Flash
	node *Node
}

// open returns the running board's storage, or else what is kept.
func (f files) open() (s *storage, volume []byte, err error) {
	if f.node.life != nil {
		s = f.node.storage
	} else if s, err = loadStorage(&f.node.config); err != nil {
		return nil, nil, err
	}
	return s, s.internal().Data[volumeAddress:][:volumeSize], nil
}

func (f files) Read(name string) ([]byte, error) {
	_, volume, err := f.open()
	if err != nil {
		return nil, err
	}
	content, ok := littlefs.Find(volume, name)
	if !ok {
		return nil, fs.ErrNotExist
	}
	return bytes.Clone(content), nil
}

func (f files) Write(name string, data []byte) error {
	if len(data) > littlefs.BlockSize {
		return fmt.Errorf("%s has %d bytes, and a board can be given %d at most", name, len(data), littlefs.BlockSize)
	}
	s, volume, err := f.open()
	if err != nil {
		return err
	}
	if content, ok := littlefs.Find(volume, name); ok && len(content) == len(data) {
		copy(content, data)
	} else {
		copy(volume, bytes.Repeat([]byte{nor.Erased}, volumeSize))
		littlefs.Format(volume, name, data)
	}
	s.internal().Touch(volumeAddress, volumeSize)
	return s.save()
}
