package core

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// header starts every file but the identity, and holds the format's version. A gob of the file's type follows.
const header = "meshbench built-in meshcore 1\n"

// heldMarker is the file by which a node that holds its own files notices that its flash was erased.
const heldMarker = "held"

// SaveDelay is how long the firmware waits after a change before it saves its contacts or its access list.
const SaveDelay = 5 * Second

// File is the name of a file that holds a T. If it cannot be read or written, the node fails.
type File[T any] string

// Save writes the file. The caller must not change what the value points to.
func (f File[T]) Save(n *Node, value T) {
	if n.held == nil {
		data := bytes.NewBufferString(header)
		n.fail(string(f), gob.NewEncoder(data).Encode(value))
		n.write(string(f), data.Bytes())
		return
	}
	held, ok := n.held[string(f)].(*T)
	if !ok {
		held = new(T)
		n.held[string(f)] = held
	}
	*held = value
}

// Load reads the file, or returns false if there is none. The caller must not change what the value points to.
func (f File[T]) Load(n *Node) (value T, ok bool) {
	if n.held != nil {
		if held, ok := n.held[string(f)].(*T); ok {
			return *held, true
		}
		return value, false
	}
	data, ok := n.read(string(f))
	if !ok {
		return value, false
	}
	var decoded T
	data, known := bytes.CutPrefix(data, []byte(header))
	if !known || gob.NewDecoder(bytes.NewReader(data)).Decode(&decoded) != nil {
		n.fail(string(f), errUnreadable)
		return value, false
	}
	return decoded, true
}

var errUnreadable = errors.New(
	"it is damaged, or another version of meshbench wrote it; clear it with `meshctl firmware wipe`",
)

func (n *Node) fail(file string, err error) {
	if err != nil && n.failure == nil {
		n.failure = fmt.Errorf("flash file %s: %w", filepath.Join(n.Spec.Flash.Dir(), file), err)
	}
}

func (n *Node) read(file string) ([]byte, bool) {
	data, err := n.Spec.Flash.Read(file)
	if !errors.Is(err, fs.ErrNotExist) {
		n.fail(file, err)
	}
	return data, err == nil
}

func (n *Node) write(file string, data []byte) { n.fail(file, n.Spec.Flash.Write(file, data)) }

// mount opens the flash and reads the identity. On blank flash it makes one.
func (n *Node) mount() {
	n.hold()
	data, found := n.read(mc.IdentityFile)
	if found {
		n.Self, found = mc.ParseIdentityFile(data)
		if !found {
			n.fail(mc.IdentityFile, errUnreadable)
		}
		return
	}
	for n.Self.Public.Reserved() {
		n.Self = mc.IdentityFromSeed([32]byte(n.AppendRandom(nil, 32)))
	}
	if n.failure == nil {
		n.SaveIdentity(n.Self)
	}
}

// hold prepares to keep files as they are, without encoding them, if the flash is in memory.
func (n *Node) hold() {
	if n.Spec.Flash.Dir() != "" {
		return
	}
	if _, intact := n.read(heldMarker); !intact || n.held == nil {
		n.held = map[string]any{}
		n.write(heldMarker, nil)
	}
}

// Erase removes every file, the identity too.
func (n *Node) Erase() {
	n.fail("", n.Spec.Flash.Erase())
	n.hold()
}

// SaveIdentity sets the identity that the node has from its next boot.
func (n *Node) SaveIdentity(id mc.Identity) { n.write(mc.IdentityFile, id.File()) }

// Become changes the node's identity at once.
func (n *Node) Become(id mc.Identity) {
	n.SaveIdentity(id)
	n.Self, n.secrets = id, nil
}
