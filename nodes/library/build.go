package library

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/library/probe"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Build is one program in the library.
type Build struct {
	// Path is the library's own copy.
	Path   string
	Label  string
	SHA256 string
	probe.Report
}

// shortHash is how many digits of a hash are shown.
const shortHash = 12

func (b *Build) String() string {
	return fmt.Sprintf("the %s build %q (%s)", codec.Word(b.Role), b.Label, b.SHA256[:shortHash])
}

// Proto returns the build as the API shows it.
func (b *Build) Proto() *pb.Build {
	out := &pb.Build{Label: b.Label, Role: b.Role, Sha256: b.SHA256, Version: b.Firmware}
	for _, c := range b.Checks {
		out.Checks = append(out.Checks, &pb.BuildCheck{
			Name: c.Name, Passed: c.Passed, Note: c.Note, Detail: c.Detail, Effect: c.Effect,
		})
	}
	return out
}

// applications are the roles, with the names that MeshCore's source gives them.
var applications = []struct {
	role pb.Role
	name string
}{
	{pb.Role_ROLE_COMPANION, "companion_radio"},
	{pb.Role_ROLE_REPEATER, "simple_repeater"},
	{pb.Role_ROLE_ROOM, "simple_room_server"},
	{pb.Role_ROLE_SENSOR, "simple_sensor"},
}

var exe = map[string]string{"windows": ".exe"}[runtime.GOOS]

// FileName returns the name of a role's build for this machine, or "" for a role without firmware.
func FileName(role pb.Role) string {
	for _, a := range applications {
		if a.role == role {
			return "meshcore-" + a.name + "-" + runtime.GOOS + "-" + runtime.GOARCH + exe
		}
	}
	return ""
}

// roleOfFile returns the role that a file's name gives, or 0.
func roleOfFile(path string) pb.Role {
	for _, a := range applications {
		if strings.HasPrefix(filepath.Base(path), "meshcore-"+a.name+"-") {
			return a.role
		}
	}
	return 0
}

// buildFiles returns the file at an absolute path, or this machine's builds in the directory there.
func buildFiles(path string) ([]string, error) {
	if !filepath.IsAbs(path) {
		return nil, apierr.Invalid.Errorf("the path %q is not absolute", path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fileError(err)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	for _, a := range applications {
		file := filepath.Join(path, FileName(a.role))
		if _, err := os.Stat(file); !os.IsNotExist(err) {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return nil, apierr.NotFound.Errorf("%s has no builds for this machine; they have names such as %s", path, FileName(pb.Role_ROLE_REPEATER))
	}
	return files, nil
}

func fileError(err error) error {
	if os.IsPermission(err) {
		return apierr.Denied.Errorf("cannot read firmware: %w", err)
	}
	return apierr.NotFound.Errorf("cannot read firmware: %w", err)
}
