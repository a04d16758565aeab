// Package home says where meshbench keeps things, for the daemon and its clients alike.
package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// Dir is a home directory, as an absolute path.
type Dir string

// Default returns MESHBENCH_HOME, or else ~/.cache/meshbench.
func Default() Dir {
	dir := os.Getenv("MESHBENCH_HOME")
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			user = private()
		}
		dir = filepath.Join(user, ".cache", "meshbench")
	}
	return Dir(absolute(dir))
}

// Library holds the firmware builds.
func (d Dir) Library() string { return d.join("firmware") }

// Recordings holds the recordings.
func (d Dir) Recordings() string { return d.join("recordings") }

// Terrain holds the tiles that have been pulled.
func (d Dir) Terrain() string { return d.join("terrain") }

// Ports holds the stable paths of serial endpoints.
func (d Dir) Ports() string { return d.join("ports") }

// Token is the file with the bearer token.
func (d Dir) Token() string { return d.join("token") }

// NodeFS holds the nodes' flash: MESHBENCH_NODEFS, or else a directory in the home.
func (d Dir) NodeFS() string {
	if dir := os.Getenv("MESHBENCH_NODEFS"); dir != "" {
		return absolute(dir)
	}
	return d.join("nodefs")
}

// Socket is where the daemon of this home listens.
func (d Dir) Socket() string { return d.SocketNamed("meshbenchd") }

// SocketNamed returns the path for a socket, in a directory that is meant for its owner alone.
// A socket's path has about 100 bytes at most, so a deep home has its sockets in the temporary directory.
func (d Dir) SocketNamed(name string) string {
	path := filepath.Join(d.join("run"), name+".sock")
	if len(path) <= 100 {
		return path
	}
	sum := sha256.Sum256([]byte(path))
	return filepath.Join(private(), fmt.Sprintf("%x.sock", sum[:8]))
}

func (d Dir) join(name string) string { return filepath.Join(string(d), name) }

func private() string {
	temp := os.TempDir()
	if len(temp) > 50 {
		temp = "/tmp"
	}
	return filepath.Join(temp, fmt.Sprintf("meshbench-%d", os.Getuid()))
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
